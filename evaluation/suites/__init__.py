"""What a suite is made of. Its board is in `leaderboard.suites`."""
