"""The forgery detector, after HiFi-Net: whether a picture was tampered with or generated, and where."""
