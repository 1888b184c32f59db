BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('c017123d-ee66-4f4d-b414-5f4fa2693c0f','1',1798280896000,1798280896000,'placement-bot');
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
INSERT INTO "operation_outputs" VALUES('github-1000:pull:1:f3a8d9f3f54c5e00:0',1,'work','null',NULL,NULL,1798280897980,1798280900162,'portable_json','placement-bot',1798280900000);
INSERT INTO "operation_outputs" VALUES('github-1000:comment:1005:0',1,'work','null',NULL,NULL,1798280900207,1798280901034,'portable_json','placement-bot',1798280901000);
CREATE TABLE placement_acks (
            repo TEXT NOT NULL, number BIGINT NOT NULL, finding TEXT NOT NULL, login TEXT NOT NULL, reason TEXT,
            comment BIGINT NOT NULL, severity INTEGER NOT NULL DEFAULT 0, clusters TEXT NOT NULL DEFAULT '[]', received BIGINT NOT NULL DEFAULT 0,
            PRIMARY KEY (repo, number, finding));
INSERT INTO "placement_acks" VALUES('github-1000',1,'030bb7','owner','accepted in release 0.2',1005,3,'[]',1798280900);
INSERT INTO "placement_acks" VALUES('github-1000',1,'09ed7b','owner','accepted in release 0.2',1005,3,'["staging"]',1798280900);
CREATE TABLE placement_commands (
            repo TEXT NOT NULL, comment BIGINT NOT NULL, login TEXT NOT NULL, commands INTEGER NOT NULL,
            received BIGINT NOT NULL, PRIMARY KEY (repo, comment));
INSERT INTO "placement_commands" VALUES('github-1000',1005,'owner',1,1798280900);
CREATE TABLE placement_probe (id INTEGER PRIMARY KEY, written DOUBLE PRECISION NOT NULL);
INSERT INTO "placement_probe" VALUES(1,1.79828089711826729778e+09);
CREATE TABLE placement_pulls (
            repo TEXT NOT NULL, number BIGINT NOT NULL, head TEXT NOT NULL DEFAULT '',
            base_branch TEXT NOT NULL DEFAULT '', inputs TEXT NOT NULL DEFAULT '', pending TEXT NOT NULL DEFAULT '',
            allowed_by TEXT NOT NULL DEFAULT '', seen BIGINT NOT NULL, base TEXT NOT NULL DEFAULT '', PRIMARY KEY (repo, number));
INSERT INTO "placement_pulls" VALUES('github-1000',1,'','main','','060631f705a475f2094d0d5873193cb12101c602','',1798280901,'916fcaf1c3c446331fbf9e631a1edd818165fa03');
CREATE TABLE placement_replicas (id TEXT PRIMARY KEY, beat DOUBLE PRECISION NOT NULL);
CREATE TABLE placement_schema (version INTEGER PRIMARY KEY);
INSERT INTO "placement_schema" VALUES(1);
INSERT INTO "placement_schema" VALUES(2);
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
INSERT INTO "queues" VALUES('18A41D5397F45A858F1BD815E7A4D170','jobs',NULL,2,NULL,NULL,1,1,0.25,1798280896000,1798280896957,'placement-bot',1,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('github-1000:pull:1:f3a8d9f3f54c5e00:0','{"namedArgs":{},"positionalArgs":[{"kind":"pull","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"f3a8d9f3f54c5e00","received":1798280897,"attempt":0,"number":1,"fresh":false,"comment":0,"login":"","body":"","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"edited":false}]}',1798280897000);
INSERT INTO "workflow_input" VALUES('github-1000:comment:1005:0','{"namedArgs":{},"positionalArgs":[{"kind":"comment","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"47fc8c3e92ebab5f","received":1798280900,"attempt":0,"number":1,"fresh":false,"comment":1005,"login":"owner","body":"/placement ack 030bb7 09ed7b accepted in release 0.2","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"edited":false}]}',1798280900000);
INSERT INTO "workflow_input" VALUES('github-1000:pull:1:b7eaf953052e4b2d:0','{"namedArgs":{},"positionalArgs":[{"kind":"pull","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"b7eaf953052e4b2d","received":1798280901,"attempt":0,"number":1,"fresh":false,"comment":0,"login":"","body":"","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"edited":false}]}',1798280901000);
INSERT INTO "workflow_input" VALUES('github-1000:comment:1008:0','{"namedArgs":{},"positionalArgs":[{"kind":"comment","repo":{"forge":"github","id":1000,"name":"released/charts","installation":7},"delivery":"edd1b32f4ae966fa","received":1798280901,"attempt":0,"number":1,"fresh":false,"comment":1008,"login":"owner","body":"/placement help","may_push":false,"branch":"","before":"","after":"","merge_queue":0,"thread":0,"missed":false,"edited":false}]}',1798280901000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('github-1000:pull:1:f3a8d9f3f54c5e00:0','null',NULL,1798280900000);
INSERT INTO "workflow_output" VALUES('github-1000:comment:1005:0','null',NULL,1798280901000);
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
INSERT INTO "workflow_status" VALUES('github-1000:pull:1:f3a8d9f3f54c5e00:0','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798280897000,1798280900000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798280897000,NULL,0,'github-1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798280900000,'null',NULL,NULL,0,'placement-bot','f42b89a0-6fd5-47ea-81c3-1ddaa456358d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('github-1000:comment:1005:0','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798280900000,1798280901000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798280900000,NULL,0,'github-1000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798280901000,'null',NULL,NULL,0,'placement-bot','4466f668-92b6-4a18-84b9-facb6d952a0b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('github-1000:pull:1:b7eaf953052e4b2d:0','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798280901000,1798280901000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798280901000,NULL,0,'github-1000',NULL,'4f4e6830-e196-4928-85ab-f7f74d6204bc',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'placement-bot','d626966d-56e7-426a-8352-b2bcfb85f833',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('github-1000:comment:1008:0','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798280901000,1798280901000,'1','',NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,'github-1000',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'placement-bot','6d499b20-f5e0-45ce-8f66-b3b371b58bec',NULL,NULL,NULL,NULL,NULL);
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
