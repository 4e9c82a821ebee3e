"""Running tools. A run is a stream of events from one asyncio engine."""
