PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT);
INSERT INTO "replies" VALUES('4ad38191b9b249ce2024d2c8c5ac4b95739c1e61f89d6b32a20c6bf4f50c12df','{"text": "42", "tool_calls": [], "finish_reason": "stop", "usage": {"calls": 1, "input_tokens": 100, "output_tokens": 10, "cost": 0.01, "unmetered_calls": 0}, "endpoint": "a", "cached": false, "shared": false, "context_full": false, "provider_fields": {"reasoning_content": "Six sevens."}}');
COMMIT;
