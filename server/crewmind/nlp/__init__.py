"""Reading text: by rule in `text`, and with models in `models`."""
