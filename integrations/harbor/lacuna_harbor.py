"""Runs Lacuna's coding agent in Harbor: `harbor run --agent lacuna_harbor:Lacuna`."""

import json
import os
import shlex
import uuid
from pathlib import Path
from typing import Any, override

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

HOME = "/installed-agent/lacuna"
LACUNA = f"{HOME}/bin/lacuna"
TASK = f"{HOME}/task.txt"
BUILD = Path(__file__).parent / "dist" / "lacuna.tar.gz"
LIMITS = ("turns", "seconds", "tokens", "usd")

# Only the chosen provider's variables enter the container.
VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "google": ("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    "openrouter": ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_BASE_URL"),
    "compatible": ("LACUNA_API_KEY", "LACUNA_BASE_URL"),
}

SETTING = (
    "Nobody can answer questions, so decide for yourself. Jobs and background commands end when you finish: "
    "start anything that must go on running with `setsid nohup COMMAND >/dev/null 2>&1 &`."
)


class Lacuna(BaseInstalledAgent):
    """Takes `build`, the archive's path, and the limits `turns`, `seconds`, `tokens` and `usd` through `--ak`."""

    capabilities = AgentCapabilities(atif=True)

    def __init__(self, logs_dir: Path, build: str | Path = BUILD, **kwargs: Any) -> None:
        self._build = Path(build)
        self._limits = [f"--{name}={kwargs.pop(name)}" for name in LIMITS if name in kwargs]
        super().__init__(logs_dir, **kwargs)
        if not self._build.is_file():
            raise FileNotFoundError(f"{self._build} does not exist. Run: node integrations/harbor/build.mjs")
        provider, _, name = (self.model_name or "").partition("/")
        self._provider = "google" if provider == "gemini" else provider
        if self._provider not in VARIABLES or not name:
            raise ValueError(f"Pass --model provider/name, where the provider is one of {', '.join(VARIABLES)}.")
        self._model = f"{self._provider}/{name}"

    @staticmethod
    @override
    def name() -> str:
        return "lacuna"

    @override
    def get_version_command(self) -> str:
        return f"{LACUNA} --version"

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        archive = f"{HOME}.tar.gz"
        await environment.upload_file(self._build, archive)
        unpack = f"mkdir -p {HOME} && tar -xzf {archive} -C {HOME} && rm {archive}"
        await self.exec_as_root(environment, f"{unpack} && {LACUNA} --version")

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        logs = shlex.quote(str(self.environment_logs_dir))
        session, store = f"harbor-{uuid.uuid4().hex[:8]}", f"--store {logs}/lacuna.db"
        # In a file, since `pkill -f` on a word of the task would otherwise match the agent's own command line.
        task = self.logs_dir / "task.txt"
        task.write_text(f"{instruction}\n\n{SETTING}", encoding="utf-8")
        task.chmod(0o644)
        await environment.upload_file(task, TASK)
        # The container confines. Without checkpoints the check never runs on old files, which could undo an install.
        flags = ["--json", "--env=local", "--no-checkpoints", f"--model={self._model}", f"--session={session}"]
        # The container's variables are part of the task.
        arguments = shlex.join([*flags, "--variables=*", *self._limits, f"@{TASK}"])
        events, pid = f"{logs}/lacuna.jsonl", f"{logs}/lacuna.pid"
        # Reaching a limit is an outcome to be scored, not a fault of the harness.
        work = (
            f"{LACUNA} code {store} {arguments} </dev/null >{events} & echo $! >{pid}; wait $! "
            f"""|| tail -n 1 {events} | grep -q '^{{"type":"error","code":"limit"'; code=$?; rm -f {pid}; exit $code"""
        )
        # At Harbor's time limit the agent may still be running.
        stop = (
            f"id=$(cat {pid} 2>/dev/null) && kill $id && for _ in 1 2 3 4 5 6 7 8 9 10; "
            "do kill -0 $id 2>/dev/null || break; sleep 1; done"
        )
        trajectory = f"{logs}/trajectory.json"
        export = f"{LACUNA} trace export {session} --format atif {store} >{trajectory} || ! rm {trajectory}"
        variables = {name: os.environ[name] for name in VARIABLES[self._provider] if name in os.environ}
        try:
            await self.exec_as_agent(environment, work, env=variables)
        finally:
            exported = await environment.exec(f"{stop}; {export}", timeout_sec=120)
            if exported.return_code != 0:
                self.logger.warning("Lacuna wrote no trajectory: %s", exported.stderr or exported.stdout)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            last = json.loads((self.logs_dir / "lacuna.jsonl").read_bytes().splitlines()[-1])
        except (OSError, IndexError, ValueError):
            last = {}
        if last.get("type") not in ("result", "error") or "usage" not in last:
            self.logger.warning("Lacuna was cut off before it reported its usage.")
            return
        usage = last.pop("usage")
        context.n_input_tokens = usage["inputTokens"]
        context.n_cache_tokens = usage["cachedTokens"]
        context.n_output_tokens = usage["outputTokens"]
        context.cost_usd = usage.get("usd")
        context.metadata = {"turns": usage["requests"], **last}
