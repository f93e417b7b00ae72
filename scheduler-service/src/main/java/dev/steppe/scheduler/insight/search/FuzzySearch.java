package dev.steppe.scheduler.insight.search;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.Limits;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.scheduler.api.rights.AclCapability;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.state.ClusterState;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds names that contain a text, in any letter case. Objects that have only an ID are matched by prefix. */
final class FuzzySearch {
    private static final int MIN_TEXT_LENGTH = 2;
    private static final int MAX_SHOWN = 100;

    /** Only this many matches in a context are ranked, which bounds a search for a common word. */
    private static final int MAX_RANKED = 10_000;

    private static final Map<String, String> KINDS_BY_CONFIG_KEY =
            Map.of("image", "images", "command", "commands", "class", "classes");

    private final ClusterState state;

    private final PrefixSearch byPrefix;
    private final String text;

    /** {@code scope} locates the match: its namespace, its job and so on, or its ID. */
    record Match(
            String id,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> scope) {}

    private record SearchableName(String kind, Match match) {
        SearchableName(String kind, String name, String... scope) {
            this(kind, new Match(name, List.of(scope)));
        }
    }

    FuzzySearch(ClusterState state, Predicate<String> namespaces, CallerPermissions rights, String text) {
        if (text.length() < MIN_TEXT_LENGTH || text.length() > Limits.NAME_LENGTH) {
            throw Refusal.invalid("fuzzy search query must be at least %d characters and at most %d, but has %d"
                    .formatted(MIN_TEXT_LENGTH, Limits.NAME_LENGTH, text.length()));
        }
        this.state = state;

        this.text = text.toLowerCase(Locale.ROOT);
        this.byPrefix = new PrefixSearch(state, namespaces, rights, this.text);
    }

    SearchResponse<Match> in(List<SearchContext> contexts) {
        SearchResponse<Match> found = SearchResponse.nothing(state);
        Comparator<Match> closest = Comparator.comparingInt(this::position)
                .thenComparingInt(match -> match.id().length())
                .thenComparing(Match::id);
        for (SearchContext context : contexts) {
            Map<String, List<Match>> byKind = names(context)
                    .filter(name -> position(name.match()) >= 0)
                    .limit(MAX_RANKED)
                    .collect(Collectors.groupingBy(
                            SearchableName::kind, Collectors.mapping(SearchableName::match, Collectors.toList())));
            byKind.forEach((kind, matches) -> found.matches()
                    .put(kind, matches.stream().sorted(closest).limit(MAX_SHOWN).toList()));
            found.truncations().put(context.wireName(), byKind.values().stream().anyMatch(it -> it.size() > MAX_SHOWN));
        }
        return found;
    }

    private int position(Match match) {
        return match.id().toLowerCase(Locale.ROOT).indexOf(text);
    }

    private Stream<SearchableName> names(SearchContext context) {
        String kind = context.wireName();
        return switch (context) {
            case JOBS ->
                state.jobs().all().stream()
                        .filter(job -> byPrefix.showsJobsOf(job.key().namespace()))
                        .flatMap(job -> namesIn(state.jobs().specOf(job)));
            case ALLOCS ->
                state.allocations().all().stream()
                        .filter(it -> byPrefix.showsJobsOf(it.job().namespace()))
                        .map(it -> new SearchableName(kind, it.name(), it.job().namespace(), it.id()));
            case NODES -> state.nodes().all().stream().map(node -> new SearchableName(kind, node.name(), node.id()));
            case NODE_POOLS ->
                state.nodePools()
                        .withPrefix("")
                        .filter(pool -> byPrefix.rights().has(AclCapability.READ_POOL, pool.name()))
                        .map(pool -> new SearchableName(kind, pool.name(), pool.name()));
            case NAMESPACES ->
                state.namespaces()
                        .withPrefix("")
                        .filter(it -> byPrefix.rights().maySeeNamespace(it.name()))
                        .map(it -> new SearchableName(kind, it.name()));
            case VARS ->
                byPrefix.variables("").map(row -> new SearchableName(kind, row.path(), row.namespace(), row.path()));
            case EVALS, DEPLOYMENT, SCALING_POLICY, QUOTAS, PLUGINS, VOLUMES ->
                byPrefix.ids(context).map(id -> new SearchableName(kind, id));
        };
    }

    private static Stream<SearchableName> namesIn(Job job) {
        Stream.Builder<SearchableName> names = Stream.builder();
        names.add(new SearchableName("jobs", job.name(), job.namespace(), job.id()));
        for (TaskGroup group : job.taskGroups()) {
            names.add(new SearchableName("groups", group.name(), job.namespace(), job.id()));
            String[] inGroup = {job.namespace(), job.id(), group.name()};
            group.services().forEach(service -> names.add(new SearchableName("services", service.name(), inGroup)));
            for (Task task : group.tasks()) {
                names.add(new SearchableName("tasks", task.name(), inGroup));
                String[] inTask = {job.namespace(), job.id(), group.name(), task.name()};
                task.services().forEach(service -> names.add(new SearchableName("services", service.name(), inTask)));
                KINDS_BY_CONFIG_KEY.forEach((key, kind) -> {
                    if (task.config().get(key) instanceof String value) {
                        names.add(new SearchableName(kind, value, inTask));
                    }
                });
            }
        }
        return names.build();
    }
}
