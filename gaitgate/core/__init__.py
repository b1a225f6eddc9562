"""Events and the time go in, actions come out. No I/O, and no clock."""
