package dev.steppe.scheduler.explain;

import dev.steppe.model.node.Node;
import java.util.List;

/** Names nodes only to a caller who may read them. */
record NodeNames(boolean readable) {
    String id(Node node) {
        return readable ? node.id() : "";
    }

    String name(Node node) {
        return readable ? node.name() : "";
    }

    /** For a sentence. */
    String subject(Node node) {
        return readable ? node.name() : "a node";
    }

    List<String> ids(List<Node> nodes) {
        return readable ? nodes.stream().map(Node::id).toList() : List.of();
    }

    static String count(int nodes) {
        return nodes + (nodes == 1 ? " node" : " nodes");
    }
}
