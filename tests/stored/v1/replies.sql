PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT);
INSERT INTO "replies" VALUES('3bd376f7895a4d5c62f88fbf1c754591684e0ddbb8abb9befe32be9c1eb41c84','{"text": "Seven.", "tool_calls": [], "finish_reason": "stop", "usage": {"calls": 1, "input_tokens": 100, "output_tokens": 10, "cost": null, "unmetered_calls": 0}, "endpoint": "a", "cached": false}');
COMMIT;
