"""What organizers tell teams: on the pages, in a feed and by mail."""
