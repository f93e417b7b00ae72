package dev.steppe.scheduler.discovery.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.CatalogUpdate;
import dev.steppe.model.protocol.ExternalService;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.writer.StateReplica;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CatalogFeedTest {
    private static final String INCARNATION = "first";

    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private final CatalogFeed feed = new CatalogFeed(new Leader());
    private String node;

    private final class Leader implements StateReplica {
        @Override
        public ClusterState state() {
            return writer.state();
        }

        @Override
        public ClusterState await(long index, Duration timeout) {
            return state();
        }

        @Override
        public boolean leads() {
            return true;
        }

        @Override
        public Optional<String> leader() {
            return Optional.empty();
        }

        @Override
        public Duration sinceLeaderContact() {
            return Duration.ZERO;
        }

        @Override
        public String incarnation() {
            return INCARNATION;
        }

        @Override
        public String region() {
            return "global";
        }
    }

    @BeforeEach
    void start() {
        node = writer.run(tx -> tx.put(SampleData.node("n"))).id();
        feed.replaced(writer.state());
        writer.listen(feed);
    }

    private void register(String... names) {
        List<ExternalService> services = Stream.of(names)
                .map(name -> new ExternalService(name, name, "10.0.0.1", 80, List.of(), Map.of(), 1, 1, List.of()))
                .toList();
        writer.run(new SyncExternalServicesCommand(node, new ExternalService.OfAgent(services, List.of())));
    }

    private CatalogUpdate after(long index) throws Exception {
        return CatalogUpdate.decode(new ByteArrayInputStream(feed.after(INCARNATION, index, Duration.ZERO)));
    }

    @Test
    void anAgentGetsOnlyWhatChangedAndSharesTheAnswer() throws Exception {
        register("a", "b", "c");
        CatalogUpdate first = after(0);
        assertThat(first.whole()).isTrue();
        assertThat(first.instances()).hasSize(3);

        register("a", "b", "d");
        CatalogUpdate next = after(first.index());
        assertThat(next.whole()).isFalse();
        assertThat(next.nodes()).isEmpty();
        assertThat(next.instances()).extracting(ServiceInstance::serviceName).containsExactly("d");
        assertThat(next.removedInstances()).containsExactly(ExternalService.instanceId(node, "c"));
        assertThat(feed.after(INCARNATION, first.index(), Duration.ZERO))
                .isSameAs(feed.after(INCARNATION, first.index(), Duration.ZERO));
    }

    @Test
    void repeatsAndChangesThatTheCatalogueDoesNotShowWakeNobody() throws Exception {
        register("a");
        long index = after(0).index();
        register("a");
        writer.change(tx -> tx.put(tx.nodes().require(node).withSchedulingEligibility(Node.Eligibility.INELIGIBLE)));
        assertThat(after(index)).isEqualTo(CatalogUpdate.unchanged(INCARNATION, index));
    }

    @Test
    void aSchedulerThatHasJustLoadedSendsNewerRowsAndCountsThatShowARemoval() throws Exception {
        register("a", "b", "c");
        long index = after(0).index();
        register("a", "d");
        feed.replaced(writer.state());
        CatalogUpdate update = after(index);
        assertThat(update.instances()).extracting(ServiceInstance::serviceName).containsExactly("d");
        assertThat(update.instanceCount()).isEqualTo(2);
    }

    @Test
    void anAgentOfAnotherIncarnationOrAheadOfTheLeaderGetsEverything() throws Exception {
        register("a");
        assertThat(after(writer.state().index() + 10).whole()).isTrue();
        assertThat(CatalogUpdate.decode(new ByteArrayInputStream(feed.after("other", 1, Duration.ZERO)))
                        .whole())
                .isTrue();
    }

    @Test
    void externalServicesFailWithTheirNodeAndGoWithIt() throws Exception {
        register("a");
        long index = after(0).index();
        writer.change(tx -> tx.put(tx.nodes().require(node).withStatus(NodeStatus.DOWN)));
        CatalogUpdate down = after(index);
        assertThat(down.nodes()).extracting(CatalogNode::down).containsExactly(true);
        assertThat(writer.state()
                        .catalogNodes()
                        .withNodeHealth(down.instances().getFirst())
                        .isOffered())
                .isFalse();

        writer.change(tx -> tx.delete(tx.nodes().require(node)));
        CatalogUpdate purged = after(down.index());
        assertThat(purged.removedNodes()).containsExactly(node);
        assertThat(purged.removedInstances()).hasSize(1);
    }
}
