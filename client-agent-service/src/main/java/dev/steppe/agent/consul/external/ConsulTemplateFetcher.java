package dev.steppe.agent.consul.external;

import static java.util.Objects.requireNonNull;

import dev.steppe.agent.hooks.template.TemplateVariableAndServiceFetcher;
import dev.steppe.model.Refusal;
import dev.steppe.model.protocol.Lookup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import tools.jackson.databind.JsonNode;

/** Answers one task's template queries: those of Consul's functions from a real Consul, and the rest from the schedulers. */
final class ConsulTemplateFetcher implements TemplateVariableAndServiceFetcher {
    private final ConsulWatches watches;
    private final TemplateVariableAndServiceFetcher schedulers;

    // What the last reply was made of. The task's render loop calls from one thread at a time.
    private Map<String, JsonNode> fromConsul = Map.of();
    private List<Lookup.Query> askedOfSchedulers = List.of();
    private Lookup.Reply fromSchedulers = new Lookup.Reply(1, List.of());
    private boolean schedulersWereAway;

    ConsulTemplateFetcher(ConsulWatches watches, TemplateVariableAndServiceFetcher schedulers) {
        this.watches = watches;
        this.schedulers = schedulers;
    }

    @Override
    public Lookup.Reply query(Lookup lookup, long index, Duration wait) {
        Lookup own = new Lookup(
                lookup.allocationId(),
                lookup.task(),
                lookup.queries().stream()
                        .filter(query -> !ConsulLookups.isForConsul(query))
                        .toList());
        try {
            Map<Lookup.Query, String> targetOf = new HashMap<>();
            for (Lookup.Query query : lookup.queries()) {
                if (ConsulLookups.isForConsul(query) && ConsulLookups.canExist(query)) {
                    targetOf.put(
                            query,
                            ConsulLookups.targetOf(
                                    query, asksForOwnNode(query) ? watches.ownNodeName() : query.name()));
                }
            }
            Set<String> targets = Set.copyOf(targetOf.values());
            if (own.queries().isEmpty()) {
                fromConsul = watches.await(targets, fromConsul, index == 0 ? Duration.ZERO : wait);
            } else {
                if (index == 0 || !own.queries().equals(askedOfSchedulers)) {
                    accept(own, schedulers.query(own, 0, Duration.ZERO));
                } else {
                    awaitEither(own, targets, index, wait);
                }
                fromConsul = watches.await(targets, fromConsul, Duration.ZERO);
            }
            Iterator<Lookup.Answer> ownAnswers = fromSchedulers.answers().iterator();
            List<Lookup.Answer> answers = new ArrayList<>();
            for (Lookup.Query query : lookup.queries()) {
                String target = targetOf.get(query);
                if (target != null) {
                    answers.add(ConsulLookups.answer(query, requireNonNull(fromConsul.get(target))));
                } else {
                    answers.add(ConsulLookups.isForConsul(query) ? Lookup.Answer.EMPTY : ownAnswers.next());
                }
            }
            return new Lookup.Reply(fromSchedulers.index(), answers, fromSchedulers.incarnation());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Refusal.unavailable("the task is stopping");
        }
    }

    /** Returns once either source has news. Schedulers that are away do not keep Consul's news from the task. */
    private void awaitEither(Lookup own, Set<String> targets, long index, Duration wait) throws InterruptedException {
        Map<String, JsonNode> seen = fromConsul;
        long after = schedulersWereAway ? 0 : index; // the cluster that comes back may count from another index
        Callable<Optional<Lookup.Reply>> ofSchedulers = () -> Optional.of(schedulers.query(own, after, wait));
        Callable<Optional<Lookup.Reply>> ofConsul = () -> {
            watches.await(targets, seen, wait);
            return Optional.empty();
        };
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            CompletionService<Optional<Lookup.Reply>> first = new ExecutorCompletionService<>(threads);
            var _ = first.submit(ofSchedulers);
            var _ = first.submit(ofConsul);
            try {
                first.take().get().ifPresent(reply -> accept(own, reply));
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof Refusal refusal)) {
                    throw new IllegalStateException(e.getCause());
                }
                if (refusal.kind() != Refusal.Kind.UNAVAILABLE) {
                    throw refusal;
                }
                schedulersWereAway = true;
            } finally {
                threads.shutdownNow();
            }
        }
    }

    private void accept(Lookup own, Lookup.Reply reply) {
        askedOfSchedulers = own.queries();
        fromSchedulers = reply;
        schedulersWereAway = false;
    }

    private static boolean asksForOwnNode(Lookup.Query query) {
        return query.kind() == Lookup.Kind.NODE && query.name().isEmpty();
    }
}
