package dev.steppe.scheduler.api;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.kit.guard.RequestAuditLogDetails;
import dev.steppe.kit.http.CallerTokenAndAddressHeaders;
import dev.steppe.kit.http.PerRequestExpensiveReadThrottle;
import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.JobKey;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.table.BlockingQueryWatchScope;
import dev.steppe.scheduler.store.writer.StateReplica;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One call to the API, as a controller's parameter: its common parameters, and the headers of its reply. */
public final class ApiRequest {
    public static final String ALL_NAMESPACES = "*";

    private static final String INDEX_HEADER = "X-Nomad-Index";
    private static final Duration DEFAULT_WAIT = Duration.ofMinutes(5);
    private static final Duration MAX_WAIT = Duration.ofMinutes(10);

    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final StateReplica replica;
    private final BlockingQueryNotifier notifier;
    private final RequestAuthorization authorization;
    private final @Nullable PerRequestExpensiveReadThrottle throttle;
    private final Map<String, String> parameters = new ConcurrentHashMap<>();

    ApiRequest(
            HttpServletRequest request,
            HttpServletResponse response,
            StateReplica replica,
            BlockingQueryNotifier notifier) {
        this.request = request;
        this.response = response;
        this.replica = replica;
        this.notifier = notifier;
        this.throttle = PerRequestExpensiveReadThrottle.of(request);
        this.authorization =
                request.getAttribute(RequestAuthorization.class.getName()) instanceof RequestAuthorization found
                        ? found
                        : RequestAuthorization.OPEN;
    }

    /** A parameter's value, or the empty string. */
    public String text(String name) {
        // Remembered, because a list asks again for each of its rows, and Tomcat decodes anew each time.
        return parameters.computeIfAbsent(
                name, _ -> request.getQueryString() == null ? "" : requireNonNullElse(request.getParameter(name), ""));
    }

    /** A flag without a value, as in {@code ?purge}, is on. */
    public boolean flag(String name, boolean unset) {
        String value = request.getQueryString() == null ? null : request.getParameter(name);
        return value == null
                ? unset
                : switch (value.toLowerCase(Locale.ROOT)) {
                    case "", "true", "t", "1" -> true;
                    case "false", "f", "0" -> false;
                    default -> throw malformed(name, "true or false");
                };
    }

    public boolean flag(String name) {
        return flag(name, false);
    }

    /** A parameter that is a whole number, or 0. */
    public long number(String name) {
        String value = text(name);
        if (!value.isEmpty()
                && (value.length() > 18 || !value.chars().allMatch(digit -> digit >= '0' && digit <= '9'))) {
            throw malformed(name, "a whole number that is not negative");
        }
        return value.isEmpty() ? 0 : Long.parseLong(value);
    }

    public String namespace() {
        return text("namespace").isEmpty() ? JobKey.DEFAULT_NAMESPACE : text("namespace");
    }

    /** Whether a list should include this namespace: the request selects it, and the caller may see it. */
    public boolean selectsNamespace(String namespace) {
        return (namespace().equals(ALL_NAMESPACES) || namespace().equals(namespace)) && maySee(namespace);
    }

    /** Whether the caller may see this namespace's objects through this route. */
    public boolean maySee(String namespace) {
        return authorization.allowsNamespace(namespace);
    }

    /** For a namespace that the body names: refuses unless the caller has this route's capability in it. */
    public void authorizeNamespace(String namespace) {
        audit("namespace", namespace);
        authorization.require(namespace);
    }

    /** The caller's token, or the empty string: to act on their behalf in another region. */
    public String secret() {
        return CallerTokenAndAddressHeaders.secret(request);
    }

    public CallerPermissions rights() {
        return authorization.rights();
    }

    /** Refuses if the caller is no longer authorized for this request. A stream calls it before each send. */
    public void reauthorize() {
        authorization.reauthorize();
    }

    /** Adds a field to the request's line in the audit log, for what the path does not show. */
    public void audit(String field, String value) {
        RequestAuditLogDetails.of(request).note(field, value);
    }

    public JobKey job(String id) {
        return new JobKey(namespace(), id);
    }

    /** The job in the path. A request's body may name it too, but no other. */
    public JobKey job(String inPath, String inBody) {
        if (!inBody.isEmpty() && !inBody.equals(inPath)) {
            throw Refusal.invalid("JobID " + Problems.quote(inBody) + " does not match the job ID in the URL");
        }
        return job(inPath);
    }

    public String prefix() {
        return text("prefix");
    }

    /**
     * How long a blocking query may wait, from {@code ?wait=}. Jitter is added, so that callers do not all return at
     * once.
     */
    public Duration waitTimeout() {
        Duration requested = text("wait").isEmpty()
                ? DEFAULT_WAIT
                : Durations.parse(text("wait")).orElseThrow(() -> malformed("wait", "a duration such as 30s"));
        Duration wait =
                !requested.isPositive() ? DEFAULT_WAIT : requested.compareTo(MAX_WAIT) > 0 ? MAX_WAIT : requested;
        return wait.plusNanos(ThreadLocalRandom.current().nextLong(wait.toNanos() / 16 + 1));
    }

    /**
     * The state to answer from. With {@code ?index=}, it first waits until something in one of the scopes is newer than
     * that. The reply's index headers are set to match.
     */
    public ClusterState await(BlockingQueryWatchScope... scopes) {
        List<BlockingQueryWatchScope> watched = List.of(scopes);
        long seenIndex = number("index");
        return await(watched, state -> indexOf(watched, state), index -> index > seenIndex);
    }

    /**
     * The same, for an answer that has an index of its own within a wider scope. If that index falls during the wait, as
     * after a restore, the wait ends too.
     */
    public ClusterState await(BlockingQueryWatchScope scope, ToLongFunction<ClusterState> indexOf) {
        long seenIndex = number("index");
        long atFirst = seenIndex == 0 ? 0 : indexOf.applyAsLong(replica.state());
        return await(
                List.of(scope),
                state -> Math.max(1, indexOf.applyAsLong(state)),
                index -> index > seenIndex || index < atFirst);
    }

    private ClusterState await(
            List<BlockingQueryWatchScope> watched, ToLongFunction<ClusterState> indexOf, LongPredicate isNews) {
        ClusterState state =
                notifier.await(replica::state, watched, it -> isNews.test(indexOf.applyAsLong(it)), waitTimeout());
        reauthorize();
        response.setHeader(INDEX_HEADER, Long.toString(indexOf.applyAsLong(state)));
        response.setHeader(
                "X-Nomad-LastContact",
                Long.toString(replica.sinceLeaderContact().toMillis()));
        response.setHeader(
                "X-Nomad-KnownLeader", Boolean.toString(replica.leader().isPresent()));
        return state;
    }

    /** The newest state, for a route that never blocks, or to find out which scopes to wait on. */
    public ClusterState state() {
        return replica.state();
    }

    /** One page of a list, by {@code filter}, {@code per_page}, {@code next_token} and {@code reverse}. */
    public <V, T> Stream<T> page(ResumableOrderedRows<V> rows, Function<V, T> view) {
        return page(rows, view, view::apply);
    }

    /** One page of a list whose filter sees the {@code whole} object, not only the listed view. */
    public <V, T> Stream<T> page(ResumableOrderedRows<V> rows, Function<V, T> view, Function<V, Object> whole) {
        Predicate<Object> matcher = ListFilterExpressions.matcher(text("filter"));
        Predicate<V> filter = text("filter").isEmpty() ? null : row -> matcher.test(whole.apply(row));
        ResultPage<V> page =
                ResultPage.of(rows, filter, text("next_token"), number("per_page"), flag("reverse"), this::countRow);
        if (!page.nextToken().isEmpty()) {
            response.setHeader("X-Nomad-NextToken", page.nextToken());
        }
        return page.rows().map(view);
    }

    /** Streams rows that may be many and are not paged, throttled together with the other expensive reads. */
    public <V> Stream<V> scan(Collection<V> rows) {
        return rows.stream().filter(throttled(_ -> true));
    }

    /** Wraps a test so that each call counts as one row towards the throttle of expensive reads. */
    public <V> Predicate<V> throttled(Predicate<V> test) {
        return row -> {
            countRow();
            return test.test(row);
        };
    }

    private void countRow() {
        if (throttle != null) {
            throttle.step();
        }
    }

    /** Tells the caller the index of its write. */
    public void setWriteIndex(long index) {
        response.setHeader(INDEX_HEADER, Long.toString(index));
    }

    /** Clients take 0 for "do not block", so an index is never below 1. */
    private static long indexOf(List<BlockingQueryWatchScope> scopes, ClusterState state) {
        long index = scopes.isEmpty() ? state.index() : 0;
        for (BlockingQueryWatchScope scope : scopes) {
            index = Math.max(index, scope.indexIn(state));
        }
        return Math.max(1, index);
    }

    private Refusal malformed(String name, String expected) {
        return Refusal.invalid(
                "the parameter " + name + " must be " + expected + ", but is " + Problems.quote(text(name)));
    }
}
