package dev.steppe.scheduler.insight.search;

import static org.springframework.web.bind.annotation.RequestMethod.POST;
import static org.springframework.web.bind.annotation.RequestMethod.PUT;

import dev.steppe.model.json.Default;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.rights.CallerPermissions;
import java.util.List;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The routes of prefix search and fuzzy search. */
@RestController
final class SearchController {
    record ByPrefix(String prefix, @Default("all") String context) {}

    record ByText(String text, @Default("all") String context) {}

    @RequestMapping(
            path = "/v1/search",
            method = {POST, PUT})
    SearchResponse<String> byPrefix(@RequestBody ByPrefix request, ApiRequest query) {
        return new PrefixSearch(
                        query.await(), query.throttled(query::selectsNamespace), query.rights(), request.prefix())
                .in(contexts(request.context(), query));
    }

    @RequestMapping(
            path = "/v1/search/fuzzy",
            method = {POST, PUT})
    SearchResponse<FuzzySearch.Match> fuzzy(@RequestBody ByText request, ApiRequest query) {
        return new FuzzySearch(query.await(), query.throttled(query::selectsNamespace), query.rights(), request.text())
                .in(contexts(request.context(), query));
    }

    /** Those of the named contexts in which the caller may find anything. */
    private static List<SearchContext> contexts(String name, ApiRequest query) {
        List<SearchContext> open = SearchContext.named(name).stream()
                .filter(it -> it.isOpenTo(query.rights()))
                // As on a Nomad without quotas, a search of everything has no such key.
                .filter(it -> it != SearchContext.QUOTAS
                        || it.wireName().equals(name)
                        || !query.state().quotas().isEmpty())
                .toList();
        if (open.isEmpty()) {
            throw CallerPermissions.denied("the right to read what the context holds");
        }
        return open;
    }
}
