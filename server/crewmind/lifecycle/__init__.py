"""How memory matures: sessions end, facts recur, procedures prove themselves, text cools, and a context is packed."""
