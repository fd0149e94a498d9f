import asyncio
from dataclasses import replace

from dre.llm import CallOptions, Message, Request, Session
from dre.llm.calls import joined

HELLO = Request((Message("user", "Hello"),))


def in_session(work, **options):
    async def run():
        async with Session(CallOptions(**{"retries": 0, **options})) as session:
            return await work(session)

    return asyncio.run(run())


def chat(string, *requests, **options):
    return in_session(
        lambda session: asyncio.gather(*map(session.model(string).chat, requests or [HELLO])),
        **options,
    )


async def read(model, prefix="", request=HELLO):
    return joined([piece async for piece in model.stream(replace(request, prefix=prefix))])


def continued(string, prefix="", request=HELLO, **options):
    return in_session(lambda session: read(session.model(string), prefix, request), **options)


def error(message, **fields):
    return {"error": {"message": message, **fields}}
