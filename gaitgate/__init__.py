"""A hands-free gate that checks who is carrying the phone, by their walk."""
