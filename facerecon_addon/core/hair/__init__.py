"""The hair mesh: a shell over the scalp that follows the hair in the photos."""
