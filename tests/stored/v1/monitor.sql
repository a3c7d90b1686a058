BEGIN TRANSACTION;
CREATE TABLE monitor_alert (
	id INTEGER NOT NULL, 
	job INTEGER NOT NULL, 
	at FLOAT NOT NULL, 
	channel VARCHAR NOT NULL, 
	content JSON NOT NULL, 
	state VARCHAR NOT NULL, 
	attempts INTEGER NOT NULL, 
	error VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(job) REFERENCES monitor_job (id) ON DELETE CASCADE
);
CREATE TABLE monitor_audit (
	id INTEGER NOT NULL, 
	at FLOAT NOT NULL, 
	actor VARCHAR NOT NULL, 
	action VARCHAR NOT NULL, 
	job_id VARCHAR, 
	detail JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "monitor_audit" VALUES(1,1.7982133930713016987e+09,'(local)','register','old','{"job_id": "old", "name": "An old job", "settings": {"kl_threshold": 0.5}}');
INSERT INTO "monitor_audit" VALUES(2,1.79821339312525272369e+09,'(local)','post_metrics','old','{"rows": 2, "restart_from": null}');
INSERT INTO "monitor_audit" VALUES(3,1.79821339318874454495e+09,'(local)','diagnose','old','{"auto_mark_failed": true}');
INSERT INTO "monitor_audit" VALUES(4,1.79821339323083257679e+09,'(local)','mark_failed','old','{"reason": "nan_inf at step 2: NaN or infinity in train/kl_reference", "trainer_told": false}');
CREATE TABLE monitor_diagnosis (
	id INTEGER NOT NULL, 
	job INTEGER NOT NULL, 
	at FLOAT NOT NULL, 
	actor VARCHAR NOT NULL, 
	last_step BIGINT, 
	health JSON NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(job) REFERENCES monitor_job (id) ON DELETE CASCADE
);
INSERT INTO "monitor_diagnosis" VALUES(1,1,1.79821339323118543625e+09,'(local)',2,'{"job_id": "old", "job_status": "failed", "health_score": 20, "health_status": "critical", "anomalies_count": 1, "anomalies": [{"anomaly_type": "nan_inf", "severity": "critical", "message": "NaN or infinity in train/kl_reference", "step": 2, "metrics_snapshot": {"rollout/reward": 0.75, "train/kl_reference": "nan"}, "suggestion": "Check the rewards for NaN, then resume from the last good checkpoint with a tenth of the learning rate and tighter gradient clipping."}], "suggestions": ["Check the rewards for NaN, then resume from the last good checkpoint with a tenth of the learning rate and tighter gradient clipping."]}');
CREATE TABLE monitor_incident (
	id INTEGER NOT NULL, 
	job INTEGER NOT NULL, 
	anomaly_type VARCHAR NOT NULL, 
	severity VARCHAR NOT NULL, 
	message VARCHAR NOT NULL, 
	step BIGINT NOT NULL, 
	last_seen_step BIGINT NOT NULL, 
	detected FLOAT NOT NULL, 
	resolved FLOAT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(job) REFERENCES monitor_job (id) ON DELETE CASCADE
);
INSERT INTO "monitor_incident" VALUES(1,1,'nan_inf','critical','NaN or infinity in train/kl_reference',2,2,1.79821339324669981002e+09,NULL);
CREATE TABLE monitor_job (
	id INTEGER NOT NULL, 
	job_uuid VARCHAR NOT NULL, 
	job_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	path VARCHAR, 
	discovered BOOLEAN NOT NULL, 
	status VARCHAR NOT NULL, 
	run_settings JSON NOT NULL, 
	overrides JSON NOT NULL, 
	cursor JSON NOT NULL, 
	problem VARCHAR, 
	rows BIGINT NOT NULL, 
	last_step BIGINT, 
	judged BOOLEAN NOT NULL, 
	outcome VARCHAR NOT NULL, 
	health_score INTEGER, 
	health_status VARCHAR NOT NULL, 
	findings JSON NOT NULL, 
	created FLOAT NOT NULL, 
	last_logged FLOAT, 
	history BLOB, 
	PRIMARY KEY (id), 
	UNIQUE (job_id), 
	UNIQUE (path)
);
INSERT INTO "monitor_job" VALUES(1,'d5cb9bba-43bc-464d-9c8f-7536f70a7465','old','An old job',NULL,0,'failed','{}','{"kl_threshold": 0.5}','{"stamp": "", "position": 0, "fingerprint": "", "lines": 0, "last_step": -1, "counts_rows": false}',NULL,2,2,1,'failed critical nan_inf:critical',20,'critical','["nan_inf"]',1.79821339304586625103e+09,1.79821339312444853785e+09,X'D0000000000000007B22726563656E745F7374657073223A7B226474797065223A22463634222C227368617065223A5B325D2C22646174615F6F666673657473223A5B302C31365D7D2C22726F6C6C6F75742F726577617264223A7B226474797065223A22463634222C227368617065223A5B375D2C22646174615F6F666673657473223A5B31362C37325D7D2C22747261696E2F6B6C5F7265666572656E6365223A7B226474797065223A22463634222C227368617065223A5B355D2C22646174615F6F666673657473223A5B37322C3131325D7D7D20000000000000F03F00000000000000400000000000000040000000000000F07F000000000000F0FF000000000000F03F0000000000000040000000000000E03F000000000000E83F000000000000F03F000000000000F07F000000000000F0FF0000000000000040000000000000F87F');
CREATE TABLE monitor_metric (
	job INTEGER NOT NULL, 
	step BIGINT NOT NULL, 
	metrics VARCHAR NOT NULL, 
	PRIMARY KEY (job, step), 
	FOREIGN KEY(job) REFERENCES monitor_job (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "monitor_metric" VALUES(1,1,'{"rollout/reward":0.5}');
INSERT INTO "monitor_metric" VALUES(1,2,'{"rollout/reward":0.75,"train/kl_reference":"nan"}');
CREATE TABLE monitor_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT monitor_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "monitor_schema_version" VALUES('1');
CREATE TABLE monitor_token (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	created FLOAT NOT NULL, 
	revoked FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	UNIQUE (digest)
);
CREATE INDEX ix_monitor_incident_job ON monitor_incident (job);
CREATE INDEX ix_monitor_diagnosis_job ON monitor_diagnosis (job);
CREATE INDEX ix_monitor_alert_job ON monitor_alert (job);
CREATE INDEX ix_monitor_alert_state ON monitor_alert (state);
CREATE INDEX ix_monitor_audit_job_id ON monitor_audit (job_id);
COMMIT;
