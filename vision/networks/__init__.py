"""The three small networks: what goes in and comes out, and running them."""
