package dev.steppe.agent.spi.hook;

import java.time.Duration;
import java.util.List;

/** A bean that gives hooks signed JWTs that name their task. Each call asks a scheduler, and nothing is cached. */
public interface WorkloadTokenSource {
    /**
     * A freshly signed token. Its {@code sub} is {@code REGION:NAMESPACE:JOB:GROUP:TASK:NAME}. Throws a {@code Refusal}
     * if no scheduler can sign now, which is always worth trying again for as long as the task lives.
     *
     * @param name the identity's name, such as {@code vault_default}
     * @param ttl zero for a token that does not expire
     */
    String sign(TaskHookContext task, String name, List<String> audience, Duration ttl);
}
