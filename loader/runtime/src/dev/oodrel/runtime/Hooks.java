package dev.oodrel.runtime;

import java.net.BindException;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** What a hooked method calls. It knows this class only by name, and as a Function. */
public final class Hooks implements Function<Object[], Object> {

    public Hooks() {}

    /** Takes the event and two values, and returns what stands for the second. */
    @Override
    public Object apply(Object[] call) {
        try {
            return dispatch((String) call[0], call[1], call[2]);
        } catch (BindException | Obstacle refused) {
            throw Hooks.<RuntimeException>unchecked(refused);
        } catch (Throwable e) {
            Channel.problem("in the hook " + call[0], e);
            return call[2];
        }
    }

    private static Object dispatch(String event, Object first, Object second) throws Exception {
        Generation generation = Generation.current();
        Work work = generation.work;
        switch (event) {
            case "accept":
                return Clients.original(second);
            case "bind":
                return Binds.ask(first, second);
            case "netty":
                return NettyServer.observe(second);
            case "async":
                return generation.own.watched(work.runs.leaves((Callable<?>) second));
            case "loader":
                return Launcher.replace(first, second);
            case "connector":
                return generation.connectors.propertyFor(first, second);
            case "job":
                work.runs.begins();
                break;
            case "quartz":
                work.quartz.starts(first);
                break;
            case "quartz-turn":
                work.quartz.awaitRelease();
                break;
            case "run":
                generation.spring.runs(first);
                break;
            case "fail":
                generation.spring.fails(first, (Throwable) second);
                break;
            case "lifecycle":
                work.lifecycles.starts((Map<?, ?>) first, second);
                break;
            case "thread":
                generation.threads.starts((Thread) first);
                break;
            case "pool":
                generation.own.grows(first);
                break;
            case "recur":
                generation.own.recurs();
                break;
            case "arguments":
                Launcher.launches((String[]) second);
                break;
            case "protocol":
                generation.connectors.starts(first);
                break;
            case "logging":
                Generations.endsLogging(first);
                break;
            case "cache":
                Caches.note((Map<?, ?>) first);
                break;
            case "accessor":
                Caches.noteAccessor(first);
                break;
            case "zone":
                generation.defaults.setsZone((TimeZone) first);
                break;
            case "locale":
                generation.defaults.setsLocale((Locale.Category) first, (Locale) second);
                break;
            case "exit":
                Generations.exits();
                break;
            default:
                work.jobs.takeOver(first);
        }
        return second;
    }

    /** Every hooked bind declares IOException. */
    @SuppressWarnings("unchecked")
    private static <T extends Throwable> T unchecked(Throwable failure) throws T {
        throw (T) failure;
    }
}
