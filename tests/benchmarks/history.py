"""A year of heavy use. One of everything is made through the API, and the database copies it.

A filter that matches little is the hard one, since no page fills early. So beside the busy agent, key,
person and organisation there are quiet ones, whose few rows are the oldest.
"""

import time
from datetime import UTC, datetime, timedelta
from random import Random

import psycopg

from tenants.policy import CAPABILITIES
from tests.benchmarks.ingest import conversations_post
from tests.benchmarks.kit import played
from tests.support.bulk_traffic import multiply, rows_copy
from tests.support.model_server import ScriptedServer
from tests.support.traffic import assistant, jsonl, line, tool_use, user

TURNS, RUNS, DAYS = 1_000_000, 10_000, 365
SETTINGS = {"CORE_IMPROVEMENTS_ENABLED": "true", "CORE_METRICS_TOKEN": "benchmark"}
CHECKS = [{"kind": "contains_text", "expected": "order"}, {"kind": "max_latency", "max_seconds": 60}]
# The first ten characters of an id, which are its time.
CLOCK = """
CREATE FUNCTION pg_temp.clock(at timestamptz) RETURNS text LANGUAGE sql IMMUTABLE RETURN (
  SELECT string_agg(substr('0123456789ABCDEFGHJKMNPQRSTVWXYZ',
    ((extract(epoch FROM at) * 1000)::bigint >> shift & 31)::int + 1, 1), '' ORDER BY shift DESC)
  FROM generate_series(0, 45, 5) shift)
"""


class History:
    """`ids` is keyed by the word before an id in a path, as `Route.values` wants it."""

    def __init__(self, instance):
        self.instance, self.api, self.ids, self.secrets = instance, instance.api, {}, {}

    def fill(self):
        url = self.instance.database_url
        with ScriptedServer() as server, psycopg.connect(url, autocommit=True) as self.database:
            self.database.execute("SET session_replication_role = replica")
            self.database.execute(CLOCK)
            self._catalogue(server)
            self._keys()
            self._originals()
            self._analysis()
            multiply(url, TURNS // 2, DAYS, traces=True)
            self._ledgers()
            self._small_organisation()
            self._suites()
            self._runs()
            self._the_rest()
            self.database.execute("VACUUM ANALYZE")
        return self

    def _make(self, word, path, body):
        made = self.api("POST", path, body)
        self.ids[word] = made["id"]
        return made

    def _catalogue(self, server):
        self.ids["tenant"] = self.api("GET", "/organisation")["id"]
        self.secrets["cookie"] = self.instance.sign_in()["Cookie"]
        chance = Random(0).random
        server.script("shop", lambda _: f"Your {'order' if chance() < 0.9 else 'parcel'} ships today. " * 12)
        prices = {"input_price_eur": 1, "output_price_eur": 2}
        self._make(
            "models", "/models", {"name": "shop", "provider": "openai", "base_url": server.url, **prices}
        )
        self._make("tools", "/tools", {"name": "track", "description": "Track a parcel."})
        self._make("prompts", "/prompts", {"name": "tone", "template": "Be kind."})
        document = "---\nname: returns\ndescription: Taking a return\n---\nAsk for the order."
        skills = [{"id": self._make("skills", "/skills", {"name": "returns", "skill_md": document})["id"]}]
        agent = {"model": "shop", "instructions": "Help with orders. " * 200, "skills": skills}
        for word, name in (("quiet agent", "quiet"), ("other agent", "agent-1"), ("agents", "agent-0")):
            self._make(word, "/agents", {"name": name, **agent})
        self._make("memory-stores", "/memory-stores", {"name": "shop"})
        record = {"store_id": self.ids["memory-stores"], "text": "Open until six."}
        self.ids["memory"] = self._make("records", "/memory", record)["id"]
        self._make("webhooks", "/webhooks", {"url": server.route("/hook", lambda _: {})})

    def _keys(self):
        for word, key in {
            "keys": {"capabilities": CAPABILITIES},
            "narrow key": {"capabilities": CAPABILITIES, "policy": {"agents": ["quiet"]}},
            "quiet key": {
                "capabilities": [name for name in CAPABILITIES if name not in ("management", "traces")]
            },
        }.items():
            self.secrets[word] = self._make(word, "/keys", {"name": word, **key})["secret"]

    def _small_organisation(self):
        child = self._make("organisations", "/organisations", {"name": "Small"})["id"]
        made = self.api("POST", f"/organisations/{child}/keys", {"name": "all", "capabilities": CAPABILITIES})
        self.secrets["small organisation"] = made["secret"]
        small = {"Authorization": f"Bearer {made['secret']}"}
        assert self.instance.request("POST", "/conversations/import", jsonl(line()), small)[0] < 300

    def _originals(self):
        """Of the turns, a half are live, a quarter are steps of runs, and a quarter were imported."""
        conversations_post(self.instance, jsonl(*map(_conversation, range(100))))
        for table, thread in (("runtime_thread", "id"), ("runtime_response", "thread_id")):
            self.database.execute(
                f"""UPDATE {table} SET origin = CASE WHEN kind = 1 THEN 'run' ELSE 'live' END, key_id = %s,
                  run_id = CASE WHEN kind = 1 THEN 'evr_0' END
                FROM (SELECT id AS thread, external_id::int / 25 AS kind FROM runtime_thread) kinds
                WHERE {thread} = thread AND kind > 0""",
                [self.ids["keys"]],
            )

    def _analysis(self):
        self.database.execute("UPDATE runtime_agentversion SET published_at = now() - interval '30 days'")
        self.api("PATCH", "/organisation", {"analysis_model": "shop"})
        self.api("PATCH", "/improvements/settings", {"enabled": True, "min_turns": 2})
        path = f"/improvements/analyses/{self._make('analyses', '/improvements/analyses', None)['id']}"
        while self.api("GET", path)["finished_at"] is None:
            time.sleep(0.2)
        self.ids["proposals"] = self.api("GET", "/improvements/proposals")["data"][0]["id"]

    def _ledgers(self):
        said = self._make("responses", "/responses", {"agent_id": self.ids["agents"], "input": "Hello"})
        self.ids |= dict.fromkeys(("threads", "conversations"), said["thread_id"])
        self.ids["conversations to spans"] = said["id"]
        for table, prefix, original, changed in (
            ("tenants_usageline", "use", "true", {"key_id": "r.key_id", "job_id": "r.run_id"}),
            ("tenants_auditentry", "aud", "action = 'responses.created'", {"target_id": "r.id"}),
        ):
            source = (
                f"(SELECT * FROM {table} WHERE {original} ORDER BY id DESC LIMIT 1) t, runtime_response r"
            )
            changed |= {"id": f"'{prefix}_' || substr(r.id, 6)", "created_at": "r.created_at"}
            rows_copy(self.database, table, "t", source, changed, order="r.id")
        long_ago = datetime.now(UTC) - timedelta(days=DAYS)
        rare = line("rare", agent="quiet", subject_id="quiet", started_at=str(long_ago))
        conversations_post(self.instance, jsonl(rare))

    def _suites(self):
        """The busy suite grew from 8 scenarios of 4 steps to 32 of 32."""
        agents = [self.ids["agents"], self.ids["other agent"]]
        for number in range(20):
            suite = self._make("suites", "/evaluations", {"name": f"Suite {number}", "agents": agents})["id"]
            self.api("POST", f"/evaluations/{suite}/versions", {"agents": agents, "scenarios": cases(8, 4)})
        path, agent = f"/evaluations/{suite}", {"agent_id": agents[0]}
        self.ids |= {"evaluations": suite, "small run": played(self.instance, f"{path}/runs", **agent)["id"]}
        self.api("POST", f"{path}/versions", {"agents": agents, "scenarios": cases(32, 32)})
        for word in ("baseline", "runs"):
            self.ids[word] = played(self.instance, f"{path}/runs", **agent)["id"]
        self._make(
            "schedules", "/schedules", {"kind": "evaluation", "evaluation_id": suite, "cron": "0 3 1 1 *"}
        )
        self.ids |= {"scenarios": "evs_0", "tries": self.ids["small run"], "steps": 1, "<>": 1, "versions": 1}

    def _runs(self):
        """Nine in ten are of the busy suite. The quiet agent has the oldest, and only that one errored."""
        run, others = self.ids["small run"], "(SELECT array_agg(id ORDER BY id) FROM evaluations_suite)"
        agents = "CASE WHEN n = 1 THEN '{quiet agent}' WHEN n % 3 = 0 THEN '{other agent}' ELSE agent_id END"
        changed = {
            "suite_id": f"CASE WHEN n % 10 = 0 THEN ({others})[n / 10 % 19 + 1] ELSE suite_id END",
            "agent_id": agents.format_map(self.ids),
            "status": "CASE WHEN n = 1 THEN 'errored' ELSE status END",
            "created_by": f"'{self.ids['keys']}'",
            "finished_at": "at",
        }
        self._copies("evaluations_run", f"id = '{run}'", RUNS, changed, prefix="evr")
        for table in ("evaluations_runplan", "evaluations_stepresult"):
            source = f"copies, {table} t WHERE run_id = '{run}'"
            rows_copy(self.database, table, "t", source, {"run_id": "'evr_' || ulid"})
        self.database.execute(f"UPDATE tenants_event SET position = position + {RUNS}")
        event = {"position": "n", "target_id": "'evr_' || ulid"}
        self._copy("tenants_event", f"target_id = '{run}'", event, prefix="event")
        self._copy("tenants_delivery", "true", {"event_id": "'event_' || ulid"}, prefix="dlv")
        self._copy(
            "tenants_auditentry", f"target_id = '{run}'", {"target_id": "'evr_' || ulid"}, prefix="aud"
        )
        self.database.execute(
            """INSERT INTO evaluations_review (run_id, result_id, position, by_judge, by_operator)
            SELECT 'evr_' || ulid, n, 0, 'passed', 'passed' FROM copies WHERE n % 5 = 0"""
        )
        self.database.execute(
            """INSERT INTO evaluations_firing (schedule_id, fired_for, outcome, missed)
            SELECT %s, at, 'started', 0 FROM copies""",
            [self.ids["schedules"]],
        )
        self.database.execute("UPDATE evaluations_run SET judge_model = 'shop'")

    def _the_rest(self):
        decided = "(ARRAY['open', 'open', 'accepted', 'dismissed'])[n % 4 + 1]"
        proposal = {"finding_key": "n::text", "impact": "n % 97", "status": decided}
        self._copies(
            "improvements_proposal", f"id = '{self.ids['proposals']}'", 1000, proposal, prefix="prop"
        )
        self._copies("improvements_analysis", "true", DAYS, {}, prefix="ana")
        self._copies("runtime_memory", "true", 100_000, {"subject_id": "'u-' || n / 5"}, prefix="mem")
        day = {"day": "at::date - 1", "scope_id": "scope_id"}
        self._copies("tenants_spend", f"scope_id = '{self.ids['tenant']}'", DAYS - 1, day)
        for table, word in (("evaluations_suite", "suites"), ("runtime_agent", "agents")):
            latest = f"id = (SELECT current_id FROM {table} WHERE id = '{self.ids[word]}')"
            self.ids[f"{word}/<>/versions"] = self.ids["evaluations/<>/versions"] = 300
            self._copies(f"{table}version", latest, 300, {"number": "number + n"})
            self.database.execute(
                f"""UPDATE {table} t SET current_id = v.id, version = number, last_number = number
                FROM (SELECT id, number FROM {table}version WHERE parent_id = %s ORDER BY 2 DESC LIMIT 1) v
                WHERE t.id = %s""",
                [self.ids[word]] * 2,
            )

    def _copies(self, table, original, count, changed, prefix=None):
        """That many copies of one row, spread over the year. `n` counts them, and `at` is their time."""
        self.database.execute("DROP TABLE IF EXISTS copies")
        self.database.execute(
            f"""CREATE TEMP TABLE copies AS SELECT n, at, pg_temp.clock(at) || lpad(n::text, 16, '0') AS ulid
            FROM generate_series(1, {count}) n,
              LATERAL (SELECT now() - interval '{DAYS} days' * (1 - (n - 1.0) / {count}) AS at) moment"""
        )
        self._copy(table, original, changed, prefix)

    def _copy(self, table, original, changed, prefix=None):
        own = {"created_at": "at"} | ({"id": f"'{prefix}_' || ulid"} if prefix else {})
        source = f"copies, (SELECT * FROM {table} WHERE {original} LIMIT 1) t"
        rows_copy(self.database, table, "t", source, own | changed)


def cases(scenarios, steps):
    said = [{"id": f"evt_{n}", "input": f"Where is order {n}?", "checks": CHECKS} for n in range(steps)]
    return [{"id": f"evs_{n}", "title": f"Case {n}", "steps": said} for n in range(scenarios)]


def _conversation(number):
    lookup = tool_use(f"tool-{number % 7}", "Error: down" if number % 10 == 0 else "It is at the depot.")
    messages = [user("Where is my order? " * 5), *lookup, assistant("It ships today. " * 15)]
    return line(str(number), *messages, user("Thank you"), assistant("Goodbye"), agent=f"agent-{number % 4}")
