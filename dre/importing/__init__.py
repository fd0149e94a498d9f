"""Turn what users already have into records: chats, logged calls and other tools' logs."""
