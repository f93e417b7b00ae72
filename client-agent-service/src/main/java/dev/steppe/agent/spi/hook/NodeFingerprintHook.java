package dev.steppe.agent.spi.hook;

import dev.steppe.model.node.Node;
import java.util.function.UnaryOperator;

/** Adds what a feature offers to the node's description. Every bean of this type is asked whenever the drivers are. */
public interface NodeFingerprintHook {
    /** Looks at the machine, and returns a quick function that adds what it found. */
    UnaryOperator<Node> fingerprint();
}
