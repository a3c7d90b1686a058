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
INSERT INTO "monitor_audit" VALUES(1,1.79852541918013668059e+09,'(local)','register','old','{"job_id": "old"}');
INSERT INTO "monitor_audit" VALUES(2,1.79852541934704542158e+09,'(local)','post_metrics','old','{"rows": 300, "restart_from": null}');
INSERT INTO "monitor_audit" VALUES(3,1.79852541940257191653e+09,'(local)','diagnose','old','{"auto_mark_failed": true}');
INSERT INTO "monitor_audit" VALUES(4,1.7985254194384467602e+09,'(local)','mark_failed','old','{"reason": "reward_collapse at step 31: the reward fell by 90%, from 10 to 1", "trainer_told": false}');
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
INSERT INTO "monitor_diagnosis" VALUES(1,1,1.79852541943864750861e+09,'(local)',300,'{"job_id": "old", "job_status": "failed", "health_score": 20, "health_status": "critical", "anomalies_count": 1, "anomalies": [{"anomaly_type": "reward_collapse", "severity": "critical", "message": "the reward fell by 90%, from 10 to 1", "step": 31, "metrics_snapshot": {"rollout/reward": 1.0}, "suggestion": "Check whether the reward or the environment changed, then resume from the last good checkpoint with half the learning rate."}], "suggestions": ["Check whether the reward or the environment changed, then resume from the last good checkpoint with half the learning rate."]}');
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
INSERT INTO "monitor_incident" VALUES(1,1,'reward_collapse','critical','the reward fell by 90%, from 10 to 1',31,300,1.79852541944918394088e+09,NULL);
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
	history BLOB, longest_pause FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (job_id), 
	UNIQUE (path)
);
INSERT INTO "monitor_job" VALUES(1,'17d91932-b770-45cf-838f-e164019c8190','old','old',NULL,0,'failed','{}','{}','{"stamp": "", "position": 0, "fingerprint": "", "lines": 0, "last_step": -1, "counts_rows": false, "finished": false}',NULL,300,300,1,'failed critical reward_collapse:critical',20,'critical','["reward_collapse"]',1.79852541917806196215e+09,1.79852541933214616774e+09,X'D0000000000000007B22726F6C6C6F75742F726577617264223A7B226474797065223A22463634222C227368617065223A5B3431335D2C22646174615F6F666673657473223A5B302C333330345D7D2C227374657073223A7B226474797065223A22463634222C227368617065223A5B36315D2C22646174615F6F666673657473223A5B333330342C333739325D7D2C2266696E64696E6773223A7B226474797065223A225538222C227368617065223A5B3430345D2C22646174615F6F666673657473223A5B333739322C343139365D7D7D20202020200000000000006940000000000000F03F0000000000002440000000000040594000000000008059400000000000C059400000000000005A400000000000405A400000000000805A400000000000C05A400000000000005B400000000000405B400000000000805B400000000000C05B400000000000005C400000000000405C400000000000805C400000000000C05C400000000000005D400000000000405D400000000000805D400000000000C05D400000000000005E400000000000405E400000000000805E400000000000C05E400000000000005F400000000000405F400000000000805F400000000000C05F40000000000000604000000000002060400000000000406040000000000060604000000000008060400000000000A060400000000000C060400000000000E06040000000000000614000000000002061400000000000406140000000000060614000000000008061400000000000A061400000000000C061400000000000E06140000000000000624000000000002062400000000000406240000000000060624000000000008062400000000000A062400000000000C062400000000000E06240000000000000634000000000002063400000000000406340000000000060634000000000008063400000000000A063400000000000C063400000000000E06340000000000000644000000000002064400000000000406440000000000060644000000000008064400000000000A064400000000000C064400000000000E06440000000000000654000000000002065400000000000406540000000000060654000000000008065400000000000A065400000000000C065400000000000E06540000000000000664000000000002066400000000000406640000000000060664000000000008066400000000000A066400000000000C066400000000000E06640000000000000674000000000002067400000000000406740000000000060674000000000008067400000000000A067400000000000C067400000000000E06740000000000000684000000000002068400000000000406840000000000060684000000000008068400000000000A068400000000000C068400000000000E06840000000000000694000000000002069400000000000406940000000000060694000000000008069400000000000A069400000000000C069400000000000E069400000000000006A400000000000206A400000000000406A400000000000606A400000000000806A400000000000A06A400000000000C06A400000000000E06A400000000000006B400000000000206B400000000000406B400000000000606B400000000000806B400000000000A06B400000000000C06B400000000000E06B400000000000006C400000000000206C400000000000406C400000000000606C400000000000806C400000000000A06C400000000000C06C400000000000E06C400000000000006D400000000000206D400000000000406D400000000000606D400000000000806D400000000000A06D400000000000C06D400000000000E06D400000000000006E400000000000206E400000000000406E400000000000606E400000000000806E400000000000A06E400000000000C06E400000000000E06E400000000000006F400000000000206F400000000000406F400000000000606F400000000000806F400000000000A06F400000000000C06F400000000000E06F4000000000000070400000000000107040000000000020704000000000003070400000000000407040000000000050704000000000006070400000000000707040000000000080704000000000009070400000000000A070400000000000B070400000000000C070400000000000D070400000000000E070400000000000F0704000000000000071400000000000107140000000000020714000000000003071400000000000407140000000000050714000000000006071400000000000707140000000000080714000000000009071400000000000A071400000000000B071400000000000C071400000000000D071400000000000E071400000000000F0714000000000000072400000000000107240000000000020724000000000003072400000000000407240000000000050724000000000006072400000000000707240000000000080724000000000009072400000000000A072400000000000B072400000000000C07240000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000F03F000000000000244000000000000024400000000000002440000000000000244000000000000024400000000000002440000000000000244000000000000024400000000000002440000000000000244000000000000049400000000000206E400000000000406E400000000000606E400000000000806E400000000000A06E400000000000C06E400000000000E06E400000000000006F400000000000206F400000000000406F400000000000606F400000000000806F400000000000A06F400000000000C06F400000000000E06F4000000000000070400000000000107040000000000020704000000000003070400000000000407040000000000050704000000000006070400000000000707040000000000080704000000000009070400000000000A070400000000000B070400000000000C070400000000000D070400000000000E070400000000000F0704000000000000071400000000000107140000000000020714000000000003071400000000000407140000000000050714000000000006071400000000000707140000000000080714000000000009071400000000000A071400000000000B071400000000000C071400000000000D071400000000000E071400000000000F0714000000000000072400000000000107240000000000020724000000000003072400000000000407240000000000050724000000000006072400000000000707240000000000080724000000000009072400000000000A072400000000000B072400000000000C072405B7B227265776172645F636F6C6C61707365223A7B227365766572697479223A22637269746963616C222C2273746570223A33312C226D657373616765223A22746865207265776172642066656C6C206279203930252C2066726F6D20313020746F2031222C226C617374735F7768696C65223A5B5B22726F6C6C6F75742F726577617264222C2D496E66696E6974792C372E355D5D2C22736E617073686F74223A7B22726F6C6C6F75742F726577617264223A312E307D2C226C6173745F7365656E223A3235307D7D2C7B227265776172645F636F6C6C61707365223A7B227365766572697479223A22637269746963616C222C2273746570223A33312C226D657373616765223A22746865207265776172642066656C6C206279203930252C2066726F6D20313020746F2031222C226C617374735F7768696C65223A5B5B22726F6C6C6F75742F726577617264222C2D496E66696E6974792C372E355D5D2C22736E617073686F74223A7B22726F6C6C6F75742F726577617264223A312E307D2C226C6173745F7365656E223A33357D7D5D',NULL);
CREATE TABLE monitor_metric (
	job INTEGER NOT NULL, 
	step BIGINT NOT NULL, 
	metrics VARCHAR NOT NULL, 
	PRIMARY KEY (job, step), 
	FOREIGN KEY(job) REFERENCES monitor_job (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "monitor_metric" VALUES(1,1,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,2,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,3,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,4,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,5,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,6,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,7,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,8,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,9,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,10,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,11,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,12,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,13,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,14,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,15,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,16,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,17,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,18,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,19,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,20,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,21,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,22,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,23,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,24,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,25,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,26,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,27,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,28,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,29,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,30,'{"rollout/reward":10.0}');
INSERT INTO "monitor_metric" VALUES(1,31,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,32,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,33,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,34,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,35,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,36,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,37,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,38,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,39,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,40,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,41,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,42,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,43,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,44,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,45,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,46,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,47,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,48,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,49,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,50,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,51,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,52,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,53,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,54,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,55,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,56,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,57,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,58,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,59,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,60,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,61,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,62,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,63,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,64,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,65,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,66,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,67,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,68,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,69,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,70,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,71,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,72,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,73,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,74,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,75,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,76,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,77,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,78,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,79,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,80,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,81,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,82,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,83,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,84,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,85,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,86,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,87,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,88,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,89,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,90,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,91,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,92,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,93,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,94,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,95,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,96,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,97,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,98,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,99,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,100,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,101,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,102,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,103,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,104,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,105,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,106,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,107,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,108,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,109,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,110,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,111,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,112,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,113,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,114,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,115,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,116,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,117,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,118,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,119,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,120,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,121,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,122,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,123,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,124,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,125,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,126,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,127,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,128,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,129,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,130,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,131,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,132,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,133,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,134,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,135,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,136,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,137,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,138,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,139,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,140,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,141,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,142,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,143,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,144,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,145,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,146,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,147,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,148,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,149,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,150,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,151,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,152,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,153,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,154,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,155,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,156,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,157,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,158,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,159,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,160,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,161,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,162,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,163,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,164,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,165,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,166,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,167,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,168,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,169,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,170,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,171,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,172,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,173,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,174,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,175,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,176,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,177,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,178,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,179,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,180,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,181,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,182,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,183,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,184,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,185,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,186,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,187,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,188,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,189,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,190,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,191,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,192,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,193,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,194,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,195,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,196,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,197,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,198,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,199,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,200,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,201,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,202,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,203,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,204,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,205,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,206,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,207,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,208,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,209,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,210,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,211,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,212,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,213,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,214,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,215,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,216,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,217,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,218,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,219,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,220,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,221,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,222,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,223,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,224,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,225,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,226,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,227,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,228,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,229,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,230,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,231,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,232,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,233,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,234,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,235,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,236,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,237,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,238,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,239,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,240,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,241,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,242,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,243,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,244,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,245,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,246,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,247,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,248,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,249,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,250,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,251,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,252,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,253,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,254,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,255,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,256,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,257,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,258,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,259,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,260,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,261,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,262,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,263,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,264,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,265,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,266,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,267,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,268,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,269,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,270,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,271,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,272,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,273,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,274,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,275,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,276,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,277,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,278,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,279,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,280,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,281,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,282,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,283,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,284,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,285,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,286,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,287,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,288,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,289,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,290,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,291,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,292,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,293,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,294,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,295,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,296,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,297,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,298,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,299,'{"rollout/reward":1.0}');
INSERT INTO "monitor_metric" VALUES(1,300,'{"rollout/reward":1.0}');
CREATE TABLE monitor_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT monitor_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "monitor_schema_version" VALUES('2');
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
