"""What runs inside the sandbox. These modules import nothing that holds a key or an answer."""
