# The words of charts.

Spread of scores: 得分分布
probability of being fake: 虚假概率
accounts: 账号数
"{} accounts": "{} 个账号"
"{note} It shows a random {} accounts.": "{note}图中为随机抽取的 {} 个账号。"
Accounts by cluster: 账号聚类
The two main directions of the embeddings. Clusters follow behaviour, and need not follow verdicts.: 坐标为账号嵌入向量的前两个主成分。聚类依据的是行为，未必与判定结果一致。
Signals by cluster: 各类的特征
Standard deviations from the mean of all accounts, for the signals that differ most.: 差异最大的特征，以偏离全体账号均值的标准差数表示。
"cluster {}": "第 {} 类"
Pauses between posts: 发博间隔
The mean share of an account's pauses, by verdict.: 各判定结果的账号中，不同发博间隔的平均占比。
≤ 10 s: ≤ 10 秒
≤ 1 min: ≤ 1 分钟
≤ 5 min: ≤ 5 分钟
≤ 15 min: ≤ 15 分钟
≤ 1 h: ≤ 1 小时
≤ 4 h: ≤ 4 小时
≤ 16 h: ≤ 16 小时
≤ 2 days: ≤ 2 天
≤ a week: ≤ 1 周
longer: 更长
Credibility: 可信度
UCSSVM's two measures, scattered a little so that equal points show.: UCSSVM 的两项指标。各点略加抖动，以免重合。
ROC: ROC 曲线
"AUC {}, with a 95% interval of {} to {}.": "AUC 为 {}，95% 置信区间为 {} 至 {}。"
share of genuine accounts flagged: 误报率
share of fakes flagged: 检出率
Precision and recall: 精确率与召回率
"Average precision {}, where {} are fake.": "平均精确率为 {}，其中虚假账号占 {}。"
recall: 召回率
precision: 精确率
Calibration: 概率校准
"Expected calibration error {}.": "期望校准误差为 {}。"
probability given: 预测概率
share that is fake: 实际虚假比例
