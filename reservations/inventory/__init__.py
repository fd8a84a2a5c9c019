"""What a hotel has to sell and who holds it: availability, holds, room assignment and out of order."""
