package dev.steppe.agent.discovery.dns;

import org.jspecify.annotations.Nullable;

/** Says whether a real Consul runs beside this agent. */
public interface RealConsulSetting {
    /** Null if none does. */
    @Nullable
    String consulAddress();
}
