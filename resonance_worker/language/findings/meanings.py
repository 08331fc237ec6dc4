"""What sort of thing a word names, by the embedder."""

import re
from functools import lru_cache

import numpy as np

from resonance_worker.language.embedding import Embed, Embeddings

NEIGHBOURS = 5
NEAR_ENOUGH = 0.28

# A thing takes the category of the example that it names, or else the one with the closest examples.
_EXAMPLES = {
    "food": "food,cuisine,dish,meal,snack,dessert,drink,fruit,vegetable,meat,seafood,fish,spice,herb,sauce,"
    "soup,cheese,bread,pasta,noodle,rice,curry,dumpling,pizza,sushi,taco,burger,salad,sandwich,cake,candy,"
    "chocolate,ice cream,coffee,tea,wine,beer,juice,milk,olive,mushroom,onion,apple,orange,berry,bean,nut,"
    "egg,chicken,steak,eating,breakfast,korean food,indian food,mexican food,pastry,cocktail,ginger,mint,"
    "salmon,tuna,shrimp,lamb,tofu,ramen,hummus,garlic,tomato,potato,broccoli,banana,mango,pancake,bacon,"
    "cookie,pie,soda,yogurt,bibimbap",
    "games": "game,gaming,video game,board game,card game,puzzle,chess,poker,crossword,sudoku,minecraft,"
    "zelda,mario,pokemon,nintendo,playstation,rpg,scrabble,monopoly,catan,tetris,fortnite,"
    "dungeons and dragons",
    "activities": "sport,hobby,exercise,hiking,running,walking,swimming,cycling,climbing,skiing,surfing,"
    "camping,fishing,sailing,dancing,yoga,gym,football,soccer,tennis,basketball,golf,cooking,baking,"
    "gardening,painting,drawing,photography,knitting,pottery,woodworking,reading,writing,traveling,"
    "travelling,shopping,party,karaoke",
    "music": "music,song,band,singer,album,concert,jazz,rock,pop,hip hop,rap,opera,blues,techno,heavy metal,"
    "country music,piano,guitar,violin,mozart,the beatles,vinyl",
    "entertainment": "film,movie,tv,television,sitcom,anime,documentary,book,novel,author,fiction,fantasy,"
    "poetry,comic,podcast,theatre,theater,comedy,thriller,horror,star wars,harry potter",
    "animals": "animal,pet,dog,cat,puppy,kitten,bird,horse,spider,snake,insect,rabbit,dolphin,elephant,"
    "wildlife",
    "places": "city,country,town,village,beach,mountain,ocean,forest,park,museum,paris,tokyo,italy,london,"
    "new york,portugal,canada,brazil,india,africa,norway,germany,california",
    "other": "color,colour,blue,green,red,weather,rain,winter,summer,morning,monday,people,work,meeting,"
    "traffic,noise,clothes,car,answer,dark mode,science,history,math,politics,family,smell,furniture",
    "software": "software,app,programming language,database,operating system,python,java,rust,linux,gmail,"
    "android,cloud hosting,javascript framework,code editor,postgres,windows,mac,iphone,react,slack,notion,"
    "kubernetes,docker,aws,azure,vue,svelte,angular,django,typescript,github,gitlab,vim,neovim,emacs,figma,"
    "jira,obsidian,ubuntu,firefox,chrome,excel,mongodb,mysql,outlook,wordpress,shopify,spotify,discord",
}


def category_of(thing: str, embed: Embed) -> str:
    sort = sort_of(thing, embed)
    return "other" if sort == "software" else sort


def sort_of(thing: str, embed: Embed) -> str:
    if named := _named_in(thing.casefold()):
        return named
    similarities = _example_vectors(embed) @ embed([thing])[0]
    sorts = np.array(list(_sorts().values()))
    closeness = {sort: float(np.sort(similarities[sorts == sort])[-NEIGHBOURS:].mean()) for sort in _EXAMPLES}
    best = max(closeness, key=closeness.__getitem__)
    return best if closeness[best] >= NEAR_ENOUGH else "other"


def _named_in(thing: str) -> str | None:
    """The sort of the whole, or of its head noun: "apple pie" is a pie, and "books about food" are books."""
    words = re.split(r" (?:about|on|in|with|from|by|for|at|to|that|who) ", thing)[0].split()
    for name in (" ".join(words[-2:]), *words[-1:]):
        for form in (name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)):
            if form in _sorts():
                return _sorts()[form]
    return None


@lru_cache(1)
def _sorts() -> dict[str, str]:
    return {example: sort for sort, examples in _EXAMPLES.items() for example in examples.split(",")}


@lru_cache(4)
def _example_vectors(embed: Embed) -> Embeddings:
    return embed(list(_sorts()))
