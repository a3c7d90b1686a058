"""What the commands show on a terminal. The library itself prints nothing."""
