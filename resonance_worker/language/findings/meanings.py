"""What sort of thing a word names, by the embedder."""

import re
from functools import cache, lru_cache

import numpy as np

from resonance_worker.language.embedding import Embed, Embeddings

NEIGHBOURS = 5
NEAR_ENOUGH = 0.28
NAME_MARGIN = -0.02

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
# What a name may be given to. Nothing in a program or a document is part of anybody's life.
BEARERS = {
    "person": "colleague,manager,director,supervisor,assistant,analyst,engineer,designer,developer,producer,"
    "dispatcher,receptionist,technician,specialist,consultant,doctor,cardiologist,optician,chiropractor,"
    "teacher,headteacher,lawyer,broker,banker,tailor,chef,butcher,postman,handyman,roofer,supplier,sponsor,"
    "recruiter,publisher,collaborator,rabbi,captain,sergeant,stepchild,eldest,youngest,firstborn,companion,"
    "sweetheart,team leader,caseworker,tech lead,head of department,abuela,nonna,guy,lady",
    "pet": "dog,cat,terrier,spaniel,doberman,schnauzer,shih tzu,mastiff,persian cat,calico,rescue dog,parrot,"
    "canary,chicken,duck,pig,cow,sheep,donkey,llama,stallion,gerbil,chinchilla,iguana,tarantula,axolotl",
    "thing": "car,hatchback,jeep,toyota,volvo,honda civic,tractor,scooter,caravan,kayak,ship,project,"
    "initiative,"
    "migration,redesign,rebuild,launch,campaign,product,app,novel,book,thesis,podcast,blog,shop,bakery,cafe,"
    "restaurant,studio,farm,allotment,lake house,holiday home,team,choir,club,charity",
    "object": "oven,kiln,machine,laptop,computer,server,printer,robot vacuum,guitar,cello,houseplant,tree,"
    "sourdough starter,shed,garage,room,office,sofa,teddy bear,camera,phone,fridge,mixer,garden",
    "none": "function,method,variable,class,table,column,field,file,folder,directory,branch,module,package,"
    "component,database,endpoint,api,model,script,container,controller,handler,parameter,library,framework,"
    "browser,compiler,text editor,spreadsheet,sheet,document,list,username,password,account,bank,provider,"
    "order,answer,question,problem,idea,goal,plan,priority,passion,hobby,language,major,color,song,movie,"
    "trip,birthday,condition,disease,medication,therapy,escape,weakness,chapter,paper,letter,number,summer,"
    "dinner,job,career,name,city,hometown,country,character,technique,game,recipe,dish,style,course",
}
_WORDS = {
    "name": "noor,ollie,priya,tom,ada,kez,sam,jess,mateo,yusuf,chidi,mei,ingrid,dave,liz,raj,fatima,kenji,"
    "olga,"
    "ben,lucy,pablo,zara,theo,milo,luna,bella,rex,max,charlie,nguyen,patel,smith,kofi,aoife,sven,anya,jo,mo",
    "word": "food,visit,birthday,wedding,house,walk,bed,toy,gift,advice,meeting,work,school,group,party,"
    "stuff,"
    "sick,happy,tired,busy,great,nice,old,home,help,call,love,need,want,think,say,come,keep,left,told,coffee,"
    "music,sleep,hair,google,internet,app,money,time,litter,breed,insurance,account,vegan,pregnant,dead,"
    "appointment,training,together,yoga,pizza,python,anxiety,london,diabetic,ran,bought,ate,lost,broke,hurt",
}
_TABLES = {"things": _EXAMPLES, "bearers": BEARERS, "words": _WORDS}


def category_of(thing: str, embed: Embed) -> str:
    sort = sort_of(thing, embed)
    return "other" if sort == "software" else sort


def sort_of(thing: str, embed: Embed) -> str:
    return named_in(thing.casefold()) or _nearest(thing, "things", embed, NEIGHBOURS) or "other"


def bearer_of_name(noun: str, embed: Embed) -> str:
    """What "my <noun>" is: a person, a pet, a thing that often has a name, some other object, or none."""
    head = noun.casefold().split()[-1]
    sorts = _sorts("bearers")
    return sorts.get(noun.casefold()) or sorts.get(head) or _nearest(noun, "bearers", embed, 2) or "none"


def is_a_name(word: str, embed: Embed) -> bool:
    """Whether it lies on the side of the names, for a word that has no telling capital."""
    vectors, sorts = _example_vectors("words", embed), np.array(list(_sorts("words").values()))
    names, words = (vectors[sorts == sort].mean(axis=0) for sort in ("name", "word"))
    return bool((embed([word.casefold()])[0] - (names + words) / 2) @ (names - words) > NAME_MARGIN)


def _nearest(text: str, table: str, embed: Embed, neighbours: int) -> str | None:
    similarities = _example_vectors(table, embed) @ embed([text])[0]
    sorts = np.array(list(_sorts(table).values()))
    closeness = {
        sort: float(np.sort(similarities[sorts == sort])[-neighbours:].mean()) for sort in _TABLES[table]
    }
    best = max(closeness, key=closeness.__getitem__)
    return best if closeness[best] >= NEAR_ENOUGH else None


def named_in(thing: str) -> str | None:
    """The sort of the whole, or of its head noun: "apple pie" is a pie, and "books about food" are books."""
    words = re.split(r" (?:about|on|in|with|from|by|for|at|to|that|who) ", thing)[0].split()
    for name in (" ".join(words[-2:]), *words[-1:]):
        for form in (name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)):
            if form in _sorts("things"):
                return _sorts("things")[form]
    return None


@cache
def _sorts(table: str) -> dict[str, str]:
    return {example: sort for sort, examples in _TABLES[table].items() for example in examples.split(",")}


@lru_cache(12)
def _example_vectors(table: str, embed: Embed) -> Embeddings:
    return embed(list(_sorts(table)))
