"""The three APIs that the proxy checks: chat completions, Responses and Anthropic's Messages."""

from critic.server.apis.chat import ChatApi
from critic.server.apis.messages import MessagesApi
from critic.server.apis.protocol import Api, Choice
from critic.server.apis.responses import ResponsesApi

CHAT = ChatApi()
APIS: tuple[Api, ...] = (CHAT, ResponsesApi(), MessagesApi())

__all__ = ["APIS", "CHAT", "Api", "ChatApi", "Choice"]
