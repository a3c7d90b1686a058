"""The Gymnasium environments, one thin module each."""
