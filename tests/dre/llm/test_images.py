import asyncio

import pytest

from dre.llm import CallOptions, Message, Request, Session
from dre.llm.calls import CallFailed, NoImages, system_as_user

SHOWN = Message("user", "What is this?", images=(b"png",))


def chat(string, *messages):
    async def run():
        async with Session(CallOptions(retries=0)) as session:
            return await session.model(string).chat(Request(messages))

    return asyncio.run(run())


def test_each_api_gets_the_image_in_its_own_form(server):
    chat(server.model, SHOWN)
    server.script = lambda body: {"content": [{"type": "text", "text": "A chart."}]}
    chat(f"anthropic:fake@{server.url}", SHOWN)
    openai, anthropic = (body["messages"][0]["content"][1] for body in server.bodies)
    assert openai["image_url"] == {"url": "data:image/png;base64,cG5n"}
    assert anthropic["source"] == {"type": "base64", "media_type": "image/png", "data": "cG5n"}


def test_the_cache_tells_images_apart(server):
    for image in (b"one", b"two", b"one"):
        chat(server.model, Message("user", "What is this?", images=(image,)))
    assert len(server.bodies) == 2


def test_a_template_with_no_system_role_keeps_the_image():
    (joined,) = system_as_user(Request((Message("system", "Be brief."), SHOWN)).chat())
    assert [part["type"] for part in joined["content"]] == ["text", "text", "image_url"]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "Qwen/Qwen3-8B is not a multimodal model"),
        (400, "Invalid content type. image_url is only supported by certain models."),
        (404, "No endpoints found that support image input"),
        (400, "messages[0].content must be a string"),
    ],
)
def test_a_refusal_of_images_names_the_model(server, status, message):
    server.script = lambda body: (status, {"error": {"message": message}})
    with pytest.raises(NoImages, match="fake takes no images"):
        chat(server.model, SHOWN)


def test_a_fault_of_one_image_is_no_such_refusal(server):
    server.script = lambda body: (400, {"error": {"message": "image exceeds 5 MB maximum"}})
    with pytest.raises(CallFailed, match="HTTP 400"):
        chat(server.model, SHOWN)


def test_a_model_in_process_refuses_before_it_loads():
    with pytest.raises(NoImages, match="absent takes no images"):
        chat("hf:absent", SHOWN)
