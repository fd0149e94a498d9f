"""Turn what users already have into records: chat logs and OpenAI batch output."""
