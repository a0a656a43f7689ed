"""An agent that knows nothing of Trialcore. Its argument is the base URL of its model."""

import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

model = OpenAIChatModel("shop-model", provider=OpenAIProvider(base_url=sys.argv[1], api_key="unused"))
agent = Agent(model, name="support", instructions="Help with orders.")


@agent.tool_plain
def find_order(number: int) -> str:
    return f"{number} is at the depot"


first = agent.run_sync("Where is order 7?")
agent.run_sync("Are you sure?", message_history=first.all_messages())
