"""What happens to the cases of each group after their windows close."""
