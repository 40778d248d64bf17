"""Uses an Agent Skill with the official MCP and A2A clients: skill_agent.py URL SECRET OODREL TOKEN_FILE WORKSPACE."""

import asyncio
import base64
import json
import sys

import httpx
import httpx2
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.helpers.proto_helpers import get_text_parts, new_data_message
from a2a.types import Role, SendMessageRequest, TaskState
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def over_mcp(client: Client, workspace: str) -> None:
    assert client.server_capabilities.prompts and client.server_capabilities.resources
    prompts = {prompt.title: prompt for prompt in (await client.list_prompts()).prompts}
    assert (prompts["greet"].name, prompts["greet"].description) == ("greet", "Greets."), prompts
    [message] = (await client.get_prompt(prompts["问候"].name)).messages
    assert message.content.text.startswith("Say hello.") and "scripts/" in message.content.text, message

    resources = (await client.list_resources()).resources
    assert len(resources) == 2, resources
    for resource in resources:
        assert "Say hello." in (await client.read_resource(resource.uri)).contents[0].text
    assert (await client.read_resource("skill://greet/references/%E9%97%AE%20%E5%80%99.md")).contents[0].text == "你好"
    assert len((await client.read_resource("skill://greet/references/none.md")).contents) == 1
    assert base64.b64decode((await client.read_resource("skill://greet/assets/logo.png")).contents[0].blob) == b"\x89PNG\x00"

    for arguments, expected in [({}, "Greets."), ({"skill": "greet"}, "Say hello."), ({"skill": "greet", "path": "references/问 候.md"}, "你好")]:
        assert expected in (await client.call_tool("skill_read", arguments)).content[0].text
    ran = await client.call_tool("skill_run", {"skill": "greet", "workspace": workspace, "script": "scripts/greet.sh", "args": ["a b"]})
    assert not ran.is_error and "[a b]" in ran.content[0].text, ran


async def over_a2a(http: httpx.AsyncClient, url: str, workspace: str) -> None:
    card = await A2ACardResolver(http, url).get_agent_card()
    [example] = [json.loads(skill.examples[0]) for skill in card.skills if skill.id == "greet"]
    client = await create_client(card, ClientConfig(httpx_client=http))
    for message, expected in [(example, "[ARGUMENT]"), ({"skill": "greet"}, "Say hello.")]:
        request = SendMessageRequest(message=new_data_message(message | {"workspace": workspace}, role=Role.ROLE_USER))
        events = [event async for event in client.send_message(request)]
        assert events[-1].status_update.status.state == TaskState.TASK_STATE_COMPLETED, events
        assert expected in "".join(text for event in events for text in get_text_parts(event.artifact_update.artifact.parts)), events


async def main(url: str, secret: str, oodrel: str, token_file: str, workspace: str) -> None:
    headers = {"Authorization": f"Bearer {secret}"}
    async with httpx2.AsyncClient(headers=headers, timeout=300, trust_env=False) as http:
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client:
            await over_mcp(client, workspace)
    async with Client(StdioServerParameters(command=oodrel, args=["mcp", "--host", url, "--token-file", token_file])) as client:
        await over_mcp(client, workspace)
    async with httpx.AsyncClient(headers=headers, timeout=300, trust_env=False) as plain:
        await over_a2a(plain, url, workspace)


asyncio.run(main(*sys.argv[1:]))
