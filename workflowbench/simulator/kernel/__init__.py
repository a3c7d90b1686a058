"""All compiled code, and every enum and layout that it reads."""
