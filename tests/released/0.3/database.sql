BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('6df238c8-a4d6-400c-8959-8d606b765b5d','1',1798698105000,1798698105000,'placement-bot');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('github-1000:pull:1:356e3eb0ee7ceaf6:0:a61398a1c826f015',1,'work','null',NULL,NULL,1798698106632,1798698108246,'portable_json','placement-bot',1798698108000);
INSERT INTO "operation_outputs" VALUES('github-1000:comment:1005:0:3aa886b196f449a2',1,'work','null',NULL,NULL,1798698108332,1798698108916,'portable_json','placement-bot',1798698108000);
CREATE TABLE placement_acks (
            repo TEXT NOT NULL, number BIGINT NOT NULL, finding TEXT NOT NULL, login TEXT NOT NULL, reason TEXT,
            comment BIGINT NOT NULL, severity INTEGER NOT NULL DEFAULT 0, clusters TEXT NOT NULL DEFAULT '[]', received BIGINT NOT NULL DEFAULT 0, id TEXT NOT NULL DEFAULT '', head TEXT NOT NULL DEFAULT '',
            PRIMARY KEY (repo, number, finding));
INSERT INTO "placement_acks" VALUES('github-1000',1,'030bb733b4729648167762c62288ff8f1206ff5f297e5254f0d8956fb6e18884ec341c','owner','accepted in release 0.3',1005,3,'[]',1798698108,'030bb7','');
INSERT INTO "placement_acks" VALUES('github-1000',1,'09ed7b99d0ca98f528217e098fea43a449df985214a1973622f699289450e3f1ccf4f5','owner','accepted in release 0.3',1005,3,'["staging"]',1798698108,'09ed7b','');
CREATE TABLE placement_commands (
            repo TEXT NOT NULL, comment BIGINT NOT NULL, login TEXT NOT NULL, commands INTEGER NOT NULL,
            received BIGINT NOT NULL, answered INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (repo, comment));
INSERT INTO "placement_commands" VALUES('github-1000',1005,'owner',1,1798698108,1);
CREATE TABLE placement_failed_pushes (
            repo TEXT NOT NULL, head TEXT NOT NULL, base TEXT NOT NULL, seen BIGINT NOT NULL,
            PRIMARY KEY (repo, head));
CREATE TABLE placement_grants (name TEXT PRIMARY KEY, repo TEXT NOT NULL);
CREATE TABLE placement_probe (id INTEGER PRIMARY KEY, written DOUBLE PRECISION NOT NULL);
INSERT INTO "placement_probe" VALUES(1,1.79869810619461870191e+09);
CREATE TABLE placement_pulls (
            repo TEXT NOT NULL, number BIGINT NOT NULL, head TEXT NOT NULL DEFAULT '',
            base_branch TEXT NOT NULL DEFAULT '', inputs TEXT NOT NULL DEFAULT '', pending TEXT NOT NULL DEFAULT '',
            allowed_by TEXT NOT NULL DEFAULT '', seen BIGINT NOT NULL, base TEXT NOT NULL DEFAULT '', tip TEXT NOT NULL DEFAULT '', paths TEXT NOT NULL DEFAULT '[]', PRIMARY KEY (repo, number));
INSERT INTO "placement_pulls" VALUES('github-1000',1,'','main','','2c2b88bad536a10dfb1cd92bac61e9aabb1cc6bf','',1798698109,'d09a61122422609039db0b68b06145b47794fd9d','d09a61122422609039db0b68b06145b47794fd9d','[".placement.yaml", "charts/executor/*", "charts/executor/**", "charts/executor/Chart.yaml", "charts/executor/ci/*", "charts/executor/ci/executor-values.yaml", "charts/executor/templates/*", "charts/executor/templates/_helpers.tpl", "charts/executor/templates/worker.yaml", "charts/executor/values.yaml", "clusters/homelab.yaml", "clusters/staging.yaml"]');
CREATE TABLE placement_replicas (id TEXT PRIMARY KEY, beat DOUBLE PRECISION NOT NULL);
CREATE TABLE placement_schema (version INTEGER PRIMARY KEY);
INSERT INTO "placement_schema" VALUES(1);
INSERT INTO "placement_schema" VALUES(2);
INSERT INTO "placement_schema" VALUES(3);
CREATE TABLE placement_watches (repo TEXT PRIMARY KEY, memory TEXT, seen BIGINT NOT NULL);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('B5EA58AA588493B2FAC58C5894315079','jobs',NULL,2,NULL,NULL,1,1,0.25,1798698105000,1798698105597,'placement-bot',1,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('github-1000:pull:1:356e3eb0ee7ceaf6:0:a61398a1c826f015','{"namedArgs":{},"positionalArgs":[{"kind":"pull","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"356e3eb0ee7ceaf6","received":1798698106,"attempt":0,"number":1,"fresh":false,"comment":0,"login":"","body":"","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"owner":0}]}',1798698106000);
INSERT INTO "workflow_input" VALUES('github-1000:comment:1005:0:3aa886b196f449a2','{"namedArgs":{},"positionalArgs":[{"kind":"comment","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"a80d6709de2a6e57","received":1798698108,"attempt":0,"number":1,"fresh":false,"comment":1005,"login":"owner","body":"/placement ack 030bb7 09ed7b accepted in release 0.3","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"owner":0}]}',1798698108000);
INSERT INTO "workflow_input" VALUES('github-1000:pull:1:5ed61bcc5c647ee9:0:a61398a1c826f015','{"namedArgs":{},"positionalArgs":[{"kind":"pull","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"5ed61bcc5c647ee9","received":1798698109,"attempt":0,"number":1,"fresh":false,"comment":0,"login":"","body":"","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"owner":0}]}',1798698109000);
INSERT INTO "workflow_input" VALUES('github-1000:comment:1009:0:4fbe1b47a3544c05','{"namedArgs":{},"positionalArgs":[{"kind":"comment","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"202aa561bf9ff578","received":1798698109,"attempt":0,"number":1,"fresh":false,"comment":1009,"login":"owner","body":"/placement help","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"owner":0}]}',1798698109000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('github-1000:pull:1:356e3eb0ee7ceaf6:0:a61398a1c826f015','null',NULL,1798698108000);
INSERT INTO "workflow_output" VALUES('github-1000:comment:1005:0:3aa886b196f449a2','null',NULL,1798698108000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('github-1000:pull:1:356e3eb0ee7ceaf6:0:a61398a1c826f015','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798698106000,1798698108000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798698106000,NULL,0,'github-1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798698108000,'null',NULL,NULL,0,'placement-bot','a0f75277-5571-4ec7-aecb-6e0ab67f072a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('github-1000:comment:1005:0:3aa886b196f449a2','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798698108000,1798698108000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798698108000,NULL,0,'github-1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798698108000,'null',NULL,NULL,0,'placement-bot','5f1bd5ed-e7d5-46cc-8b7d-1754dadf42b8',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('github-1000:pull:1:5ed61bcc5c647ee9:0:a61398a1c826f015','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798698109000,1798698109000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798698109000,NULL,0,'github-1000',NULL,'e8380aea-c503-4a75-bf4b-ccceb6f46041',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'placement-bot','7789e9d1-c1c7-49c4-8b9e-e6f7b0d745b0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('github-1000:comment:1009:0:4fbe1b47a3544c05','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798698109000,1798698109000,'1','',NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,'github-1000',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'placement-bot','a7691a90-6c39-4189-9f54-becf3118a44f',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
