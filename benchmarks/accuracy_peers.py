"""Each contender at its defaults, on one core, with only the preparation that it needs to run."""

from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from netwright import AutoClassifier, AutoRegressor


def netwright(x, regression, **options):
    return (AutoRegressor if regression else AutoClassifier)(n_jobs=1, **options)


def compact(x, regression):
    return netwright(x, regression, goal="compact", max_weights=500)


def catboost(x, regression):
    from catboost import CatBoostClassifier, CatBoostRegressor

    options = {"verbose": 0, "thread_count": 1, "allow_writing_files": False, "cat_features": tuple(_text(x))}
    return make_pipeline(
        _filled(x, numbers=False), (CatBoostRegressor if regression else CatBoostClassifier)(**options)
    )


def realmlp(x, regression):
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    options = {"device": "cpu", "n_threads": 1, "random_state": 0}
    for_probabilities = {"val_metric_name": "cross_entropy", "use_ls": False}
    model = RealMLP_TD_Regressor(**options) if regression else RealMLP_TD_Classifier(**options, **for_probabilities)
    return make_pipeline(_filled(x, numbers=True), model)


def sklearn_mlp(x, regression):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = ColumnTransformer([("numbers", numbers, x.columns.drop(_text(x)))], remainder=categories)
    scaled = TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
    return make_pipeline(columns, scaled if regression else MLPClassifier(random_state=0))


def _text(x):
    return list(x.select_dtypes(exclude="number"))


def _filled(x, numbers):
    text = dict.fromkeys(_text(x), object)
    values = dict.fromkeys(text, "missing") | (x.median(numeric_only=True).fillna(0).to_dict() if numbers else {})
    return FunctionTransformer(lambda frame: frame.astype(text).fillna(values))


CONTENDERS = {build.__name__: build for build in (netwright, compact, catboost, realmlp, sklearn_mlp)}
