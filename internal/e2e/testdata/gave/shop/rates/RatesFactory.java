package shop.rates;

import contracts.Rates;
import java.lang.reflect.Proxy;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.stereotype.Component;

/** The type of its bean is another jar's. */
@Component("rates")
public class RatesFactory implements FactoryBean<Rates> {

    @Override
    public Rates getObject() {
        Class<?>[] types = {Rates.class};
        return (Rates) Proxy.newProxyInstance(Rates.class.getClassLoader(), types, (self, method, args) -> method.invoke(this, args));
    }

    @Override
    public Class<?> getObjectType() {
        return Rates.class;
    }
}
