package dev.oodrel.runtime;

import java.net.BindException;
import java.util.Map;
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
        } catch (BindException refused) {
            throw Hooks.<RuntimeException>unchecked(refused);
        } catch (Throwable e) {
            Channel.problem("in the hook " + call[0], e);
            return call[2];
        }
    }

    private static Object dispatch(String event, Object first, Object second) throws Exception {
        switch (event) {
            case "accept":
                return Clients.original(second);
            case "bind":
                return Binds.ask(first, second);
            case "netty":
                return NettyServer.observe(second);
            case "async":
                return Runs.leaves((Callable<?>) second);
            case "job":
                Runs.begins();
                break;
            case "quartz":
                Quartz.starts(first);
                break;
            case "quartz-turn":
                Quartz.awaitRelease();
                break;
            case "run":
                Spring.runs(first);
                break;
            case "fail":
                Spring.fails(first, (Throwable) second);
                break;
            case "lifecycle":
                Lifecycles.starts((Map<?, ?>) first, second);
                break;
            default:
                Jobs.takeOver(first);
        }
        return second;
    }

    /** Every hooked bind declares IOException. */
    @SuppressWarnings("unchecked")
    private static <T extends Throwable> T unchecked(Throwable failure) throws T {
        throw (T) failure;
    }
}
