"""What a photo shows: faces, their landmarks, and masks of person and hair."""
