"""A LangGraph agent with a memory for each user: it starts from a restore, and has `recall` as a tool.

The graph's state is one exchange, so it needs no checkpointer. Under `ainvoke`, LangGraph runs these nodes in threads.

    graph = build_graph(memory, your_chat_model)
    graph.invoke({"messages": [("user", "What did we decide?")]}, context=Chat(user="u-481", key="chat"))
"""

from dataclasses import dataclass

from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition
from langgraph.runtime import Runtime


@dataclass
class Chat:
    user: str
    key: str


class State(MessagesState):
    restored: str


def build_graph(memory, model):
    # The user comes from the run's context, so the model cannot ask for another's history.
    @tool
    def recall(query: str, runtime: ToolRuntime[Chat]) -> str:
        """Search all of this user's earlier conversations."""
        return memory.for_owner(runtime.context.user).recall(query, budget=800).text

    def restore(state: State, runtime: Runtime[Chat]):
        chat = runtime.context
        return {"restored": memory.for_owner(chat.user).restore(family=chat.key, record_for=chat.key).text}

    def think(state: State):
        return {"messages": [model.bind_tools([recall]).invoke([SystemMessage(state["restored"]), *state["messages"]])]}

    def record(state: State, runtime: Runtime[Chat]):
        chat, (asked, *_, answered) = runtime.context, state["messages"]
        memory.for_owner(chat.user).record_turns(
            {
                "session_id": chat.key,
                "session_key": chat.key,
                "turn_id": each.id,
                "role": role,
                "content": str(each.text),
            }
            for role, each in (("user", asked), ("assistant", answered))
        )

    graph = StateGraph(State, context_schema=Chat)
    graph.add_sequence([restore, think]).add_node("tools", ToolNode([recall])).add_node(record)
    graph.add_edge(START, "restore").add_edge("tools", "think").add_edge("record", END)
    graph.add_conditional_edges("think", tools_condition, {"tools": "tools", END: "record"})
    return graph.compile()
