(** From the facts about a network's parts to the theorem about [run]: [conclusion].

    A file that [lemmaformer certify --coq] writes imports this one. It applies the rules of
    this folder, has Coq compute that [all_checks] passes, and concludes. *)

From Coq Require Import QArith Qreals Reals List Lra Lia Bool FMapPositive.
From Lemmaformer Require Import Model Written.
From Lemmaformer Require Export Fractions LinearForms Expressions Algebra Ranges Identities.
From Lemmaformer Require Export Execution.
From Lemmaformer Require Export Singularities Parts ChebyshevSums Proxies Curves.
From Lemmaformer Require Import AlgebraSound.
Import ListNotations.
Open Scope R_scope.

(** * The shape of the theorem *)

Inductive need := NonZero | Positive | NonNegative | AtMostOne.

Definition satisfies (d : need) (x : R) : Prop :=
  match d with NonZero => x <> 0 | Positive => 0 < x | NonNegative => 0 <= x | AtMostOne =>
    -1 <= x <= 1 end.

(** Something without which the formula has no value, at these tokens t and k. *)
Record condition := Condition { own_scope : scope; running_scope : scope; needed : need;
  argument : expr }.

Definition condition_holds n X (c : condition) : Prop :=
  for_tokens n (own_scope c) (fun t => for_tokens n (running_scope c) (fun k =>
    satisfies (needed c) (eval n X (argument c) t k))).

(** A row of the output, at these tokens, and its formula. *)
Record claim := Claim { claim_row : nat; claim_scope : scope; formula : expr }.

Definition claim_holds n X (T : transformer) (eps : Q) (c : claim) : Prop :=
  for_tokens n (claim_scope c) (fun t =>
    Rabs (run T X (claim_row c) t - eval n X (formula c) t t) <= literal eps).

Fixpoint assuming (l : list Prop) (goal : Prop) : Prop :=
  match l with [] => goal | p :: rest => p -> assuming rest goal end.

Fixpoint all_of (l : list Prop) : Prop :=
  match l with [] => True | [p] => p | p :: rest => p /\ all_of rest end.

Definition promised B T eps (assumed shown : list condition) (claims : list claim) : Prop :=
  forall X : mat, let n := token_count B in
  assuming (map (on_side n X) (sides B)) (assuming (map (condition_holds n X) assumed)
    (all_of (map (condition_holds n X) shown ++ map (claim_holds n X T eps) claims))).

Strategy expand [promised assuming all_of on_side condition_holds claim_holds for_tokens satisfies].

(** * The last checks *)

Definition exists_among (n : nat) (s : scope) : bool := match s with Token t => Nat.ltb t n
| Every => true end.

Definition need_met (d : need) (s : span) : bool :=
  match d with
  | NonZero => excludes_zero s | Positive => negb (Qle_bool (low s) 0)
  | NonNegative => Qle_bool 0 (low s) | AtMostOne => subset s (Span (-1) 1)
  end.

Definition check_condition B (c : condition) (r : ranged B) : bool :=
  exists_among (token_count B) (own_scope c) && exists_among (token_count B) (running_scope c)
  && passed r && identical (argument c) (subject r) && need_met (needed c) (object r).

(** The condition says that e vanishes at no two tokens. *)
Definition rules_out (n : nat) (e : expr) (c : condition) : bool :=
  let covers s reads := match s with Every => true | Token t => negb reads || Nat.eqb n 1
    && Nat.eqb t 0 end in
  match needed c with NonZero | Positive => true | _ => false end && identical (argument c) e
  && covers (own_scope c) (reads_own e) && covers (running_scope c) (reads_running e).

(** At one token, the positions are numbers. *)
Fixpoint selected (s : scope) (e : expr) : expr :=
  match e, s with
  | Leaf (Position u), Token t => if Nat.eqb u t then one else zero
  | Bin f a b, _ => Bin f (selected s a) (selected s b)
  | _, _ => e
  end.

Definition check_claim B D (p : pass) known (eps : Q) (c : claim) (e : near B D) : bool :=
  match nth_error (leaving p) (claim_row c) with
  | Some f =>
      exists_among (token_count B) (claim_scope c) && passed e
      && passed (algebra B false [] [] (selected (claim_scope c) (target (data e))) (formula c))
      && at_least known (error (data e) - eps) (subtract f (computed (data e)))
      && at_least known (error (data e) - eps) (subtract (computed (data e)) f)
  | None => false
  end.

Fixpoint pairwise {A C} (check : A -> C -> bool) (a : list A) (c : list C) : bool :=
  match a, c with
  | [], _ => true
  | x :: a', y :: c' => check x y && pairwise check a' c'
  | _, _ => false
  end.

Definition pass_of (W : written_network) (named : list positive) : pass :=
  let set := index (map (fun m => (m, tt)) named) in execution (fun m => PositiveMap.mem m set) W.

Definition wiring_of (p : pass) : wiring := index (named_neurons p).

(** No carrier's input is negative, by the ranges of the parts' neurons, and each claim is met. *)
Definition all_checks B (W : written_network) (p : pass) (parts outputs :
  list (near B (wiring_of p)))
    (arguments : list (ranged B)) eps assumed shown claims : bool :=
  let known := index ((1%positive, Span 1 1) :: flat_map kept (map data parts)) in
  Nat.eqb (written_tokens W) (token_count B) && in_order 1 (named_neurons p) && forallb passed parts
  && forallb (at_least known 0) (carried p)
  && forallb (fun e => existsb (rules_out (token_count B) e) assumed) (denominators B)
  && pairwise (check_condition B) shown arguments
    && pairwise (check_claim B _ p known eps) claims outputs.

(** * The proof *)

Lemma assuming_all l (goal : Prop) : (Forall (fun p => p) l -> goal) -> assuming l goal.
Proof.
  induction l as [|p l IH]; cbn [assuming]; intros H; [now apply H|]. intros P. apply IH. auto.
Qed.

Lemma all_of_each l : Forall (fun p => p) l -> all_of l.
Proof. induction 1 as [|p [|q l] P _L IH]; cbn [all_of]; auto. Qed.

Lemma pairwise_each {A C} (check : A -> C -> bool) (P : A -> Prop) a :
  (forall x y, check x y = true -> P x) -> forall c, pairwise check a c = true ->
  Forall (fun p => p) (map P a).
Proof.
  intros H. induction a as [|x a IH]; intros [|y c]; try discriminate; constructor;
    cbn [pairwise] in *; split_checks; eauto.
Qed.

Lemma in_scope n s (P : nat -> Prop) : exists_among n s = true ->
  (forall t, (t < n)%nat -> s = Every \/ s = Token t -> P t) -> for_tokens n s P.
Proof. destruct s as [t|]; simpl; [intros T%Nat.ltb_lt|]; auto. Qed.

Lemma selected_value n X s e t k : s = Every \/ s = Token t ->
  eval n X (selected s e) t k = eval n X e t k.
Proof.
  intros S. induction e as [[| | | |u]| |f a A b C| | |]; try reflexivity; cbn [selected eval];
    [|congruence].
  destruct S as [-> | ->]; [reflexivity|]. cbn [leaf_value]. unfold indicator. now destruct Nat.eqb.
Qed.

Lemma condition_checked B X c r : in_region B X -> check_condition B c r = true ->
  condition_holds (token_count B) X c.
Proof.
  intros R [[[[Own Run]%andb_prop P]%andb_prop I%identical_eq]%andb_prop M]%andb_prop.
  apply (in_scope _ _ _ Own). intros t T _. apply (in_scope _ _ _ Run). intros k K _.
  pose proof (sound r P X t k R T K) as W. cbv beta in W. rewrite I.
  destruct (needed c); cbn [need_met satisfies] in *; [exact (excludes_zero_within _ _ M W)|..];
    unfold within, subset in *; cbn [low high] in *; to_reals; lra.
Qed.

Lemma ruled_out n X e c t k : rules_out n e c = true -> condition_holds n X c ->
  (t < n)%nat -> (k < n)%nat -> eval n X e t k <> 0.
Proof.
  intros [[[Need <-%identical_eq]%andb_prop Own]%andb_prop Run]%andb_prop C T K.
  assert (Cover : forall s reads (P : nat -> Prop) i, for_tokens n s P -> (i < n)%nat ->
    match s with Every => true | Token t => negb reads || Nat.eqb n 1 && Nat.eqb t 0 end = true ->
    exists j, P j /\ (j = i \/ reads = false)).
  { intros [j|] reads P i H I; [|exists i; auto]. exists j. split; [exact H|].
    destruct reads; [left; simpl in *; split_checks; rewrite Nat.eqb_eq in *; lia|now right]. }
  destruct (Cover _ _ _ t C T Own) as (t' & C' & Et), (Cover _ _ _ k C' K Run) as (k' & S & Ek).
  replace (eval n X (argument c) t k) with (eval n X (argument c) t' k').
  - destruct (needed c); try discriminate; simpl in S; lra.
  - transitivity (eval n X (argument c) t k').
    + destruct Et as [->|Et]; [reflexivity|]. apply any_own; [lia|exact Et].
    + destruct Ek as [->|Ek]; [reflexivity|now apply any_running].
Qed.

Theorem conclusion B W named p parts outputs arguments eps assumed shown claims :
  p = pass_of W named -> all_checks B W p parts outputs arguments eps assumed shown claims = true ->
  promised B (transformer_of W) eps assumed shown claims.
Proof.
  intros Pass [[[[[[N%Nat.eqb_eq Order]%andb_prop Parts%all_sound]%andb_prop Carriers]%andb_prop
    Denominators]%andb_prop Shown]%andb_prop Claims]%andb_prop.
  intros X n. apply assuming_all. rewrite Forall_map. intros Box.
  apply assuming_all. rewrite Forall_map, Forall_forall. intros Assumed.
  assert (R : in_region B X).
  { split; [exact Box|]. intros e t k I%(proj1 (forallb_forall _ _) Denominators).
    apply existsb_exists in I as (c & C%Assumed & I). now apply (ruled_out _ _ _ c). }
  apply all_of_each, Forall_app. split.
  { apply (pairwise_each _ _ _) with (2 := Shown). intros c r. now apply condition_checked. }
  (* The named neurons have values, at which the parts' facts hold. *)
  destruct (solution n X _ _ (fun _ _ => 0) Order) as (v & _ & Solves).
  assert (One : forall t, v t 1%positive = 1)
    by (rewrite Pass in Solves; exact (Forall_inv Solves)).
  assert (V : activity_of B (wiring_of p) X v).
  { split; [exact R|split; [exact One|]]. intros m u t I%index_In.
    exact (proj1 (Forall_forall _ _) Solves _ I t). }
  assert (Known : forall t, (t < n)%nat ->
  respects (v t) ((1%positive, Span 1 1) :: flat_map kept (map data parts))).
  { intros t T. constructor; [unfold within; cbn [fst snd low high]; rewrite One; to_reals; lra|].
    apply Forall_flat_map, (Forall_impl _) with (2 := Parts). intros e E. now apply (E X). }
  (* So no carrier cuts anything off, and the pass is the network. *)
  assert (Faithful : faithful n X v p).
  { split; [exact Solves|]. apply Forall_forall.
    intros f F%(proj1 (forallb_forall _ _) Carriers) t T.
    rewrite <- (Q2R_whole 0). exact (at_least_value _ _ _ _ (Known t T) F). }
  apply (pairwise_each _ _ _) with (2 := Claims). intros c e. unfold check_claim.
  destruct nth_error as [f|] eqn:F; [|discriminate].
  intros [[[[Scope P]%andb_prop Same]%andb_prop Above]%andb_prop Below]%andb_prop.
  apply (in_scope _ _ _ Scope). intros t T S. rewrite Pass in Faithful, F.
  rewrite <- (execution_runs _ n X v One W _ f t N Faithful T F).
  apply sound in Same. specialize (Same X t t R T T). cbn [algebra data fst snd] in Same.
  rewrite (selected_value _ _ _ _ _ _ S) in Same. fold n in Same. rewrite <- Same.
  destruct (sound e P X v t V T) as [Close _].
  apply (at_least_value _ _ _ _ (Known t T)) in Above, Below.
  revert Above Below. to_reals. intros Above Below. apply Rabs_le. unfold close, n in *. lra.
Qed.
