"""Model runtimes. Heavy libraries are imported only by the runtime that needs them."""
