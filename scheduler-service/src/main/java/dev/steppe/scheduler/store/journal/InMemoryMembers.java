package dev.steppe.scheduler.store.journal;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The members that have announced themselves to this process. */
public final class InMemoryMembers implements JournalMembers {
    private record Listing(ReplicaMember member, long until) {}

    private final Map<String, Listing> listings = new ConcurrentHashMap<>();

    @Override
    public void announce(ReplicaMember member, Duration term) {
        listings.put(member.address(), new Listing(member, System.nanoTime() + term.toNanos()));
    }

    @Override
    public List<ReplicaMember> members() {
        return listings.values().stream()
                .filter(listing -> listing.until() - System.nanoTime() > 0)
                .map(Listing::member)
                .sorted(Comparator.comparing(ReplicaMember::address))
                .toList();
    }
}
