package dev.steppe.model.node;

public enum NodeStatus {
    READY,
    /** Silent, but it holds allocations that may outlast a disconnection. */
    DISCONNECTED,
    DOWN
}
