# The descriptions of features.

# Profile
followers: 粉丝数
accounts followed: 关注数
mutual followers: 互粉数
posts in all: 微博数
likes given: 点赞次数
lists that it is on: 被加入的列表数
platform level: 账号等级
verified: 是否认证
default avatar: 是否使用默认头像
followers per account followed: 粉丝数与关注数之比
share of its ties that are followers: 粉丝在关注关系中的占比
accounts followed, squared, per follower: 关注数的平方与粉丝数之比
posts per follower: 微博数与粉丝数之比
posts per account followed: 微博数与关注数之比
likes given per post: 点赞次数与微博数之比
posts for its level: 相对于等级的微博数
followers for its level: 相对于等级的粉丝数
accounts followed for its level: 相对于等级的关注数
share of follows returned: 回关率
largest share of follows that can be returned: 回关率的上限
age in days: 注册天数
posts a day over its life: 注册以来的日均发博数
characters in the screen name: 昵称字数
characters in the name: 姓名字数
characters in the description: 简介字数
digits in the screen name: 昵称中的数字个数
digits in the name: 姓名中的数字个数
digits in the description: 简介中的数字个数
a link or contact details in the description: 简介是否含链接或联系方式
location filled in: 是否填写所在地
url filled in: 是否填写个人网址
gender filled in: 是否填写性别
birthday filled in: 是否填写生日
education filled in: 是否填写教育经历
company filled in: 是否填写公司
occupation filled in: 是否填写职业
hometown filled in: 是否填写家乡
tags filled in: 是否填写个人标签

# Timing
days that its latest posts cover: 近期博文跨越的天数
recent posts a day: 近期日均发博数
longest pause: 最长发博间隔
variety of its posting hours, in bits: 发博时段的信息熵（比特）
concentration on one time of day: 发博时段的集中度
hours a day in which it never posts: 每天从不发博的小时数
chance that two posts are in one hour of the day: 两条博文处于同一时段的概率
share of its activity in its quietest six hours: 最不活跃的六小时内的发博占比
pauses of six hours or more, a day: 日均停发六小时以上的次数
usual pause between posts: 发博间隔的中位数
variation in its pauses: 发博间隔的波动
pause between its closest posts: 较短的发博间隔
length of its longer pauses: 较长的发博间隔
mean logarithm of its pauses: 发博间隔的对数均值
spread of its pauses: 发博间隔的离散程度
variety of its pauses, in bits: 发博间隔的信息熵（比特）
share of pauses of one length: 等长发博间隔的占比
share of posts within a minute of the last: 一分钟内连发的博文占比
share of posts within 15 minutes of the last: 15 分钟内连发的博文占比
share of pauses of 2 to 15 minutes: 间隔 2 至 15 分钟的博文占比
share of pauses as long as a night: 间隔约一夜的博文占比
share of pauses of about a day: 间隔约一天的博文占比
share of posts at one minute past: 在每小时同一分钟发布的博文占比
change from one pause to the next: 相邻发博间隔的变化幅度
burstiness (-1 is clockwork): 发博的阵发性（-1 为完全规律）
chance that two pauses are roughly alike: 两次发博间隔大致相同的概率
chance that two pauses are within 5%: 两次发博间隔相差不足 5% 的概率
chance that two posts are at one minute past: 两条博文在每小时同一分钟发布的概率
chance that two separate posts are at one minute past: 两条非连发博文在每小时同一分钟发布的概率
chance that two posts are at one time of day: 两条博文在每天同一时刻发布的概率
mean seconds between posts: 平均发博间隔（秒）
unpredictability of its pauses: 发博间隔的不可预测性
rhythm of its posts: 发博节奏
pattern of its posts: 发博模式
profile and posts as a whole: 资料与博文的整体特征

# Content
posts read: 已读取的博文数
characters per post: 博文平均字数
characters in its shortest post: 最短博文的字数
spread of post lengths: 博文长度的标准差
variation in post length: 博文长度的变异系数
share of posts under 15 characters: 不足 15 字的博文占比
links per post: 平均每条博文的链接数
hashtags per post: 平均每条博文的话题数
mentions per post: 平均每条博文的 @ 次数
emoji per post: 平均每条博文的表情数
digits per post: 平均每条博文的数字个数
exclamations per post: 平均每条博文的感叹号数
questions per post: 平均每条博文的问号数
commas per post: 平均每条博文的逗号数
punctuation and symbols per post: 平均每条博文的标点和符号数
brackets per post: 平均每条博文的括号数
share of posts with links: 带链接的博文占比
share of posts with hashtags: 带话题的博文占比
share of posts with mentions: 含 @ 的博文占比
share of posts with emoji: 带表情的博文占比
share of posts with contact details: 留有联系方式的博文占比
share of posts with a link and a hashtag: 同时带链接和话题的博文占比
share of distinct texts: 内容不重复的博文占比
share of distinct openings: 开头不重复的博文占比
chance that two posts open alike: 两条博文开头相同的概率
share of posts deleted or hidden: 已删除或不可见的博文占比
share of reposts: 转发占比
share of switches to or from reposting: 原创与转发交替的频率
share of replies: 回复占比
likes received: 获赞数
reposts received: 被转发数
comments received: 被评论数
share of posts with likes: 有人点赞的博文占比
share of posts with reposts: 有人转发的博文占比
share of posts with comments: 有人评论的博文占比
apps posted from: 使用过的客户端数
variety of apps posted from, in bits: 客户端的信息熵（比特）
share of posts from its main app: 来自最常用客户端的博文占比
share of posts with pictures: 带图博文占比
mix of posts with and without pictures, in bits: 带图与无图博文的混合度（比特）

# Style
share of own posts that have a link: 原创博文中带链接的占比
share of own posts that give contact details: 原创博文中留有联系方式的占比
share of own posts that advertise or offer a prize: 原创博文中广告或抽奖的占比
share of own posts that repeat an earlier text: 原创博文中内容重复的占比
share of own posts that open as an earlier one does: 原创博文中开头雷同的占比
share of own posts that reply to someone: 原创博文中回复他人的占比
share of own posts that mention someone: 原创博文中 @ 他人的占比
share of own posts that have emoji or laughter: 原创博文中带表情或笑声词的占比
share of own posts that are a few words long: 原创博文中极短博文的占比
share of own posts that link to one site: 原创博文中链接到同一网站的占比
chance that two own posts open alike: 两条原创博文开头相同的概率
variation in the length of its own posts: 原创博文长度的变异系数

# Wording and topics
wording of its posts: 博文用语
wording of its name and description: 昵称和简介的用语
apps that it posts from: 所用客户端
subjects of its posts: 博文主题
tone and subjects of its posts: 博文的语气和主题
focus on one subject: 主题集中度
share of posts on education: 教育类博文占比
share of posts on entertainment: 娱乐类博文占比
share of posts on finance: 财经类博文占比
share of posts on games: 游戏类博文占比
share of posts on military: 军事类博文占比
share of posts on politics: 时政类博文占比
share of posts on real estate: 房产类博文占比
share of posts on science: 科技类博文占比
share of posts on society: 社会类博文占比
share of posts on sports: 体育类博文占比
share of posts on stocks: 股票类博文占比

# Pictures
fit between its texts and pictures: 图文一致性
mean forgery score of its pictures: 图片的平均伪造得分
share of pictures that look forged: 疑似伪造图片的占比

# Between accounts
accounts in its coordinated group: 所在协同群组的账号数
mentions by the other accounts: 被其他账号 @ 的次数
replies from the other accounts: 被其他账号回复的次数
reposts by the other accounts: 被其他账号转发的次数

# Follows
followers in the input's follows: 关注关系表中的粉丝数
accounts followed in the input's follows: 关注关系表中的关注数
share of those it follows that follow it back: 所关注账号的回关比例
share of its followers that it follows back: 回关粉丝的比例
mean fake score among its followers: 其粉丝的平均虚假得分
mean fake score among the accounts that it follows: 其关注对象的平均虚假得分
mean fake score among the other followers of those it follows: 有共同关注的账号的平均虚假得分
followers, on average among its followers: 其粉丝的平均粉丝数
followers, on average among the accounts that it follows: 其关注对象的平均粉丝数
followers, on average among the other followers of those it follows: 有共同关注的账号的平均粉丝数
accounts followed, on average among its followers: 其粉丝的平均关注数
accounts followed, on average among the accounts that it follows: 其关注对象的平均关注数
accounts followed, on average among the other followers of those it follows: 有共同关注的账号的平均关注数
posts in all, on average among its followers: 其粉丝的平均微博数
posts in all, on average among the accounts that it follows: 其关注对象的平均微博数
posts in all, on average among the other followers of those it follows: 有共同关注的账号的平均微博数
age in days, on average among its followers: 其粉丝的平均注册天数
age in days, on average among the accounts that it follows: 其关注对象的平均注册天数
age in days, on average among the other followers of those it follows: 有共同关注的账号的平均注册天数
followers in the input's follows, on average among its followers: 其粉丝的“关注关系表中的粉丝数”均值
followers in the input's follows, on average among the accounts that it follows: 其关注对象的“关注关系表中的粉丝数”均值
followers in the input's follows, on average among the other followers of those it follows: 有共同关注的账号的“关注关系表中的粉丝数”均值
accounts followed in the input's follows, on average among its followers: 其粉丝的“关注关系表中的关注数”均值
accounts followed in the input's follows, on average among the accounts that it follows: 其关注对象的“关注关系表中的关注数”均值
accounts followed in the input's follows, on average among the other followers of those it follows: 有共同关注的账号的“关注关系表中的关注数”均值
share of those it follows that follow it back, on average among its followers: 其粉丝的“所关注账号的回关比例”均值
share of those it follows that follow it back, on average among the accounts that it follows: 其关注对象的“所关注账号的回关比例”均值
share of those it follows that follow it back, on average among the other followers of those it follows: 有共同关注的账号的“所关注账号的回关比例”均值
share of its followers that it follows back, on average among its followers: 其粉丝的“回关粉丝的比例”均值
share of its followers that it follows back, on average among the accounts that it follows: 其关注对象的“回关粉丝的比例”均值
share of its followers that it follows back, on average among the other followers of those it follows: 有共同关注的账号的“回关粉丝的比例”均值

# DeepTrust
length of its posts, from 0 to 1: 博文长度（0 至 1）
posts with a hashtag: 带话题的博文比例
posts with a link: 带链接的博文比例
posts with a mention: 含 @ 的博文比例
posts with emoji: 带表情的博文比例
posts that it repeats: 重复发布的博文比例
posts that are reposts: 转发博文的比例
replies to its posts, from 0 to 1: 博文获得的评论（0 至 1）
reposts of its posts, from 0 to 1: 博文获得的转发（0 至 1）
likes of its posts, from 0 to 1: 博文获得的点赞（0 至 1）
positive posts: 正面博文的比例
negative posts: 负面博文的比例
mean sentiment, from -1 to 1: 平均情感倾向（-1 至 1）
positive share of its emotional posts: 带情绪的博文中正面的占比
how well known it is: 知名度
its influence: 影响力
its reputation: 信誉度

# UCSSVM
profile credibility: 资料可信度
content credibility: 内容可信度
grade of its screen name: 昵称评级
grade of its education: 教育经历评级
grade of its description: 简介评级
share of its profile filled in: 资料完整度
reposts a post: 平均每条博文的被转发数
likes and comments a post: 平均每条博文的点赞和评论数

# EGSLA's sources of edges
behaviour: 行为特征
posting hours: 发博时段
wording: 用语
name pattern: 昵称模式
follows: 关注关系
coordination: 协同行为
profile and posts as a whole: 资料与博文的整体特征
pattern of its posts: 博文的整体模式
share of pictures that it had posted before: 重复发布的图片占比
share of pictures that other accounts post too: 与其他账号雷同的图片占比
blank avatar: 空白头像
other accounts with the same avatar: 使用相同头像的其他账号数
